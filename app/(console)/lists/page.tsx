"use client";

import { List as ListIcon, Plus } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { ListForm } from "./list-form.tsx";
import type { List } from "../_audience/use-lists.ts";

const columns: Column<List, SortOf<typeof trpc.recipients.lists.list>>[] = [
  { header: "Name", sort: "name", cell: (list) => list.name },
  { header: "Key", sort: "key", cell: (list) => <CopyId value={list.key} /> },
  {
    header: "Opt-in",
    cell: (list) => (list.doubleOptIn ? <Badge tone="info">Double</Badge> : <Badge>Single</Badge>),
  },
  {
    header: "Subscribed",
    sort: "-subscribed",
    align: "right",
    cell: (list) => formatNumber(list.counts.subscribed),
  },
  {
    header: "Pending",
    sort: "-pending",
    align: "right",
    className: "text-muted",
    cell: (list) => formatNumber(list.counts.pending),
  },
  {
    header: "Unsubscribed",
    sort: "-unsubscribed",
    align: "right",
    className: "text-muted",
    cell: (list) => formatNumber(list.counts.unsubscribed),
  },
];

export default function ListsPage(): ReactNode {
  const canWrite = useCan("recipients:write");
  const router = useRouter();
  const sorting = useSorting(columns, "name");
  const lists = usePaged(trpc.recipients.lists.list, { sort: sorting.sort });
  const [creating, setCreating] = useState(false);

  return (
    <Page
      title="Lists"
      description="A list is people who joined something. A campaign to it reaches those who are subscribed."
      actions={
        <>
          <ExportButton path="/lists.csv" query={{ sort: sorting.sort }} rows={lists.rows} />
          {canWrite && (
            <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
              New list
            </Button>
          )}
        </>
      }
    >
      <DataTable
        label="Lists"
        sorting={sorting}
        query={lists}
        rows={lists.rows}
        rowKey={(list) => list.key}
        href={(list) => `/lists/${list.key}`}
        columns={columns}
        empty={
          <EmptyState
            icon={ListIcon}
            title="No lists yet"
            action={canWrite && <Button onClick={() => setCreating(true)}>Create a list</Button>}
          >
            Fill one from a spreadsheet, from your application, or with its own sign-up form.
          </EmptyState>
        }
      />
      <Dialog title="New list" open={creating} onOpenChange={setCreating}>
        <ListForm onSaved={(key) => router.push(`/lists/${key}`)} />
      </Dialog>
    </Page>
  );
}
