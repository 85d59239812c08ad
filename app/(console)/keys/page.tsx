"use client";

import { BookOpen, KeyRound, Plus } from "lucide-react";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Code } from "#app/_ui/copy.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { defaultRatePerSecond } from "#server/workspace/keys/vocabulary.ts";
import { lanes as allLanes } from "#server/channels/registry.ts";
import { KeyActions } from "./actions.tsx";
import { NewKey } from "./issue.tsx";
import type { Key } from "./key-form.tsx";
import { describeScopes } from "./scopes.ts";

function Tokens({ prefix, retiring }: Key): ReactNode {
  return (
    <div className="flex flex-col items-start gap-1">
      <Code>{prefix}…</Code>
      {retiring.map((old) => (
        <span key={old.prefix} className="text-xs text-muted">
          <span className="font-mono">{old.prefix}…</span> ends <RelativeTime at={old.expiresAt} />
          <br />
          {old.lastUsedAt ? (
            <>
              Last used <RelativeTime at={old.lastUsedAt} />
            </>
          ) : (
            "Never used"
          )}
        </span>
      ))}
    </div>
  );
}

function Access({ scopes, lanes, ratePerSecond }: Key): ReactNode {
  const limits = [
    lanes.length < allLanes.length && `Only ${lanes.join(" and ")}`,
    ratePerSecond !== defaultRatePerSecond && `${formatNumber(ratePerSecond)} a second`,
  ];
  return (
    <div>
      {describeScopes(scopes)}
      <div className="text-xs text-muted">{limits.filter(Boolean).join(" · ")}</div>
    </div>
  );
}

const columns: Column<Key, SortOf<typeof trpc.keys.list>>[] = [
  { header: "Name", sort: "name", cell: (key) => key.name },
  { header: "Key", cell: (key) => <Tokens {...key} /> },
  { header: "Access", cell: (key) => <Access {...key} /> },
  {
    header: "Last used",
    sort: "-lastUsedAt",
    className: "text-muted",
    cell: (key) => (key.lastUsedAt ? <RelativeTime at={key.lastUsedAt} /> : "Never"),
  },
  {
    header: "Created",
    sort: "-createdAt",
    className: "text-muted",
    cell: (key) => (
      <span>
        <RelativeTime at={key.createdAt} /> by {key.createdBy}
      </span>
    ),
  },
];
const actions: Column<Key> = {
  header: "Actions",
  align: "actions",
  cell: (key) => <KeyActions apiKey={key} />,
};

export default function KeysPage(): ReactNode {
  const canWrite = useCan("keys:write");
  const sorting = useSorting(columns, "-createdAt");
  const keys = usePaged(trpc.keys.list, { sort: sorting.sort });
  const [creating, setCreating] = useState(false);

  return (
    <Page
      title="API keys"
      description="Your applications call Belfry with a key. Give each its own, with no more access than it needs."
      actions={
        <>
          <ExportButton path="/keys.csv" query={{ sort: sorting.sort }} rows={keys.rows} />
          <Button asChild icon={BookOpen}>
            <a href="/reference">API reference</a>
          </Button>
          {canWrite && (
            <Button variant="primary" icon={Plus} onClick={() => setCreating(true)}>
              New key
            </Button>
          )}
        </>
      }
    >
      <DataTable
        label="API keys"
        sorting={sorting}
        query={keys}
        rows={keys.rows}
        rowKey={(key) => key.id}
        columns={canWrite ? [...columns, actions] : columns}
        empty={
          <EmptyState
            icon={KeyRound}
            title="No API keys yet"
            action={canWrite && <Button onClick={() => setCreating(true)}>Create a key</Button>}
          >
            Send a key with each request, as <Code>Authorization: Bearer KEY</Code>.
          </EmptyState>
        }
      />
      <Dialog title="New API key" open={creating} onOpenChange={setCreating}>
        <NewKey />
      </Dialog>
    </Page>
  );
}
