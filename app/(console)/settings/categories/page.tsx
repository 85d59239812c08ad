"use client";

import { useMutation } from "@tanstack/react-query";
import { FileText, Pencil, Plus, Trash2 } from "lucide-react";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import type { Category } from "../../templates/categories.ts";
import { CategoryForm } from "./category-form.tsx";

function RowActions({ category, onEdit }: { category: Category; onEdit: () => void }): ReactNode {
  const { key, name, kind, builtIn } = category;
  const canWrite = useCan("templates:write");
  const isDeveloper = useCan("templates:develop");
  const confirm = useConfirm();
  const remove = useMutation(
    trpc.templates.deleteCategory.mutationOptions({ onSuccess: () => toast.success("Category deleted") }),
  );

  async function ask(): Promise<void> {
    const description = "It leaves the preference centre. One that a template has used cannot be deleted.";
    if (await confirm({ title: `Delete “${name}”?`, description, action: "Delete category", danger: true }))
      remove.mutate({ key, seen: category });
  }

  return (
    <Menu label={`Actions for ${name}`}>
      {canWrite && (isDeveloper || kind === "marketing") && (
        <MenuItem icon={Pencil} onSelect={onEdit}>
          Edit
        </MenuItem>
      )}
      <MenuItem icon={FileText} href={`/templates?category=${key}`}>
        See its templates
      </MenuItem>
      {isDeveloper && !builtIn && (
        <MenuItem icon={Trash2} danger onSelect={() => void ask()}>
          Delete
        </MenuItem>
      )}
    </Menu>
  );
}

function audienceOf({ kind, optIn }: Category): string {
  if (kind === "required") return "Everyone";
  return optIn ? "Those who turn it on" : "Everyone who has not turned it off";
}

export default function CategoriesPage(): ReactNode {
  const canWrite = useCan("templates:write");
  const [editing, setEditing] = useState<Category | "new">();
  const close = (): void => setEditing(undefined);

  const columns: Column<Category, SortOf<typeof trpc.templates.categories>>[] = [
    { header: "Name", sort: "name", cell: ({ name }) => name },
    { header: "Key", sort: "key", cell: ({ key }) => <CopyId value={key} /> },
    { header: "Kind", sort: "kind", cell: ({ kind }) => <Badge>{humanize(kind)}</Badge> },
    { header: "Who gets it", className: "text-muted", cell: audienceOf },
    {
      header: "Actions",
      align: "actions",
      cornerOnPhone: true,
      cell: (category) => <RowActions category={category} onEdit={() => setEditing(category)} />,
    },
  ];
  const sorting = useSorting(columns, "name");
  const categories = usePaged(trpc.templates.categories, { sort: sorting.sort });

  return (
    <Section
      title="Categories"
      description="Each template is in one. Recipients choose which categories they get, on which channels."
      actions={
        canWrite && (
          <Button variant="primary" icon={Plus} onClick={() => setEditing("new")}>
            New category
          </Button>
        )
      }
    >
      <DataTable
        label="Categories"
        sorting={sorting}
        query={categories}
        rows={categories.rows}
        rowKey={({ key }) => key}
        columns={columns}
      />
      <Dialog
        title={editing === "new" ? "New category" : "Edit category"}
        open={editing !== undefined}
        onOpenChange={close}
      >
        <CategoryForm category={editing === "new" ? undefined : editing} onDone={close} />
      </Dialog>
    </Section>
  );
}
