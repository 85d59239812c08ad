"use client";

import { useQuery } from "@tanstack/react-query";
import { Trash2, Users } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { api, failureOf, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Stat, Stats } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { CopyButton, CopyId } from "#app/_ui/copy.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { NewCampaignButton } from "../../campaigns/actions.tsx";
import { ImportButton } from "../../imports/import-button.tsx";
import { RecipientsTable } from "../../recipients/recipients-table.tsx";
import { ListForm } from "../list-form.tsx";
import type { List } from "../../_audience/use-lists.ts";

function Actions({ list }: { list: List }): ReactNode {
  const confirm = useConfirm();
  const router = useRouter();
  const [editing, setEditing] = useState(false);

  async function remove(): Promise<void> {
    const confirmed = await confirm({
      title: `Delete “${list.name}”?`,
      description:
        "Its people stay, but who subscribed and who left is forgotten. Draft campaigns and segments that name it stop working.",
      action: "Delete list",
      danger: true,
    });
    if (!confirmed) return;
    await api.recipients.lists.delete.mutate({ key: list.key, seen: list });
    toast.success("List deleted");
    router.replace("/lists");
  }

  return (
    <>
      <Dialog title="Edit list" trigger={<Button>Edit</Button>} open={editing} onOpenChange={setEditing}>
        <ListForm list={list} onSaved={() => setEditing(false)} />
      </Dialog>
      {list.counts.subscribed > 0 && <NewCampaignButton variant="secondary" list={list.key} />}
      <ImportButton primary list={list.key} />
      <Menu>
        <MenuItem
          icon={Trash2}
          danger
          onSelect={() => void remove().catch((error: unknown) => toast.error(failureOf(error).message))}
        >
          Delete list
        </MenuItem>
      </Menu>
    </>
  );
}

function Figures({ list: { key, counts } }: { list: List }): ReactNode {
  const emailable = useQuery(trpc.recipients.count.queryOptions({ list: key, state: "emailable" }));
  const rows = (state: string): string => `/lists/${key}?state=${state}`;
  return (
    <Stats>
      <Stat label="Subscribed" value={counts.subscribed} hint="On the list" href={rows("subscribed")} />
      <Stat
        label="Can be emailed"
        value={emailable.isError ? "Unknown" : emailable.data?.count}
        hint="Subscribed, and neither opted out nor suppressed"
        href={rows("emailable")}
      />
      <Stat label="Pending" value={counts.pending} hint="Have not confirmed" href={rows("pending")} />
      <Stat
        label="Unsubscribed"
        value={counts.unsubscribed}
        hint="No import adds them again"
        href={rows("unsubscribed")}
      />
    </Stats>
  );
}

function Members({ list }: { list: List }): ReactNode {
  const canWrite = useCan("recipients:write");
  return (
    <Page
      title={list.name}
      back={{ href: "/lists", label: "Lists" }}
      badge={list.doubleOptIn && <Badge tone="info">Double opt-in</Badge>}
      description={<CopyId value={list.key} />}
      actions={canWrite && <Actions list={list} />}
    >
      <Figures list={list} />
      {list.signUpUrl && (
        <Notice
          tone="neutral"
          title="Sign-up form"
          action={<CopyButton text={list.signUpUrl} label="Copy the address" />}
        >
          <a href={list.signUpUrl} target="_blank" rel="noreferrer" className="link wrap-anywhere">
            {list.signUpUrl}
          </a>
        </Notice>
      )}
      <RecipientsTable
        list={list.key}
        empty={
          <EmptyState
            icon={Users}
            title="Nobody is on this list yet"
            action={<ImportButton list={list.key} />}
          >
            Import a spreadsheet, or tick people under Recipients and add them.
          </EmptyState>
        }
      />
    </Page>
  );
}

export default function ListPage(): ReactNode {
  const { key } = useParams<{ key: string }>();
  const query = useQuery(trpc.recipients.lists.get.queryOptions({ key }));
  return (
    <Loaded page query={query}>
      {(list) => <Members list={list} />}
    </Loaded>
  );
}
