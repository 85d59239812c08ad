"use client";

import { Ban, Plus, Upload } from "lucide-react";
import Link from "next/link";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { FilterBar, PeopleSearchFilter, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { channelNames, optionsOf, reasonNames } from "#app/_ui/vocabulary.tsx";
import { suppressionReasons } from "#server/audience/consent/consent.ts";
import { sourcePhrases } from "#server/audience/consent/wording.ts";
import { AddDialog } from "./add-dialog.tsx";
import { LiftButton, type Suppression } from "./lift-button.tsx";
import { whatIsStopped } from "./reasons.ts";

const addressChannels = ["email", "sms"] as const;
const parsers = {
  q: parseAsString,
  channel: parseAsStringLiteral(addressChannels),
  reason: parseAsStringLiteral(suppressionReasons),
};

const reasonTones = { hard_bounce: "bad", complaint: "bad", sms_stop: "warn", manual: "neutral" } as const;

const columns: Column<Suppression, SortOf<typeof trpc.preferences.suppressions>>[] = [
  {
    header: "Address",
    sort: "address",
    className: "max-w-sm wrap-anywhere",
    cell: ({ address, detail }) => (
      <>
        {address}
        {detail && <span className="line-clamp-2 text-xs font-normal text-muted">{detail}</span>}
      </>
    ),
  },
  {
    header: "Reason",
    cell: ({ reason }) => <Badge tone={reasonTones[reason]}>{reasonNames[reason]}</Badge>,
  },
  { header: "Stops", cell: (row) => humanize(whatIsStopped(row)) },
  {
    header: "Added",
    sort: "-createdAt",
    className: "text-muted",
    cell: ({ createdAt, source }) => (
      <span>
        <RelativeTime at={createdAt} />, {sourcePhrases[source]}
      </span>
    ),
  },
];
const actions: Column<Suppression> = {
  header: "Actions",
  align: "actions",
  cell: (row) => <LiftButton suppression={row} />,
};

export default function SuppressionsPage(): ReactNode {
  const canWrite = useCan("recipients:write");
  const filters = useUrlFilters(parsers);
  const sorting = useSorting(columns, "-createdAt");
  const wanted = { ...filters.values, sort: sorting.sort };
  const suppressions = usePaged(trpc.preferences.suppressions, wanted);
  const [adding, setAdding] = useState(false);
  const importLink = (label: string): ReactNode =>
    canWrite && (
      <Button asChild icon={Upload}>
        <Link href="/imports/new?status=suppressed">{label}</Link>
      </Button>
    );

  return (
    <Page
      title="Suppressions"
      description="Addresses that Belfry will not send to, whoever has them. Unsubscribes are not here: they are part of a person's preferences."
      actions={
        <>
          <ExportButton path="/suppressions/export" query={wanted} rows={suppressions.rows} />
          {importLink("Import")}
          {canWrite && (
            <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
              Add address
            </Button>
          )}
        </>
      }
    >
      <FilterBar filters={filters}>
        <PeopleSearchFilter placeholder="Any part of an address" />
        <SelectFilter
          name="channel"
          label="Channel"
          options={optionsOf(addressChannels, (channel) => channelNames[channel])}
        />
        <SelectFilter
          name="reason"
          label="Reason"
          options={optionsOf(suppressionReasons, (reason) => reasonNames[reason])}
        />
      </FilterBar>
      <DataTable
        label="Suppressions"
        sorting={sorting}
        query={suppressions}
        rows={suppressions.rows}
        rowKey={({ address, reason }) => `${address} ${reason}`}
        columns={canWrite ? [...columns, actions] : columns}
        filters={filters}
        empty={
          <EmptyState
            icon={Ban}
            title="No suppressed addresses"
            action={importLink("Import a list from elsewhere")}
          >
            Hard bounces, spam complaints and STOP replies arrive here by themselves.
          </EmptyState>
        }
      />
      <AddDialog open={adding} onOpenChange={setAdding} />
    </Page>
  );
}
