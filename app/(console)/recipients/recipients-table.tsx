"use client";

import { useQuery } from "@tanstack/react-query";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { FilterBar, PeopleSearchFilter, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { humanize, plural } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { useSelection } from "#app/_ui/selection.ts";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { reasonNames } from "#app/_ui/vocabulary.tsx";
import { useLists } from "../_audience/use-lists.ts";
import { BulkActions, type RecipientFilter } from "./bulk-actions.tsx";
import { MembershipBadge } from "./membership-badge.tsx";
import { displayName, profileHref } from "../_audience/people.ts";

type Row = Outputs["recipients"]["list"]["data"][number];

const states = ["subscribed", "emailable", "pending", "unsubscribed"] as const;
const parsers = {
  q: parseAsString,
  list: parseAsString,
  segment: parseAsString,
  state: parseAsStringLiteral(states),
};

function Standing({ row }: { row: Row }): ReactNode {
  const reasons = new Set(row.suppressions.map(({ reason }) => reason));
  if (!row.membership && !row.guest && !row.leftMarketing && reasons.size === 0) return null;
  return (
    <span className="flex flex-wrap gap-1">
      {row.membership && <MembershipBadge state={row.membership} />}
      {row.guest && <Badge>Guest</Badge>}
      {row.leftMarketing && <Badge tone="warn">Left marketing</Badge>}
      {[...reasons].map((reason) => (
        <Badge key={reason} tone="bad">
          {reasonNames[reason]}
        </Badge>
      ))}
    </span>
  );
}

const columns: Column<Row, SortOf<typeof trpc.recipients.list>>[] = [
  { header: "Recipient", className: "max-w-64 sm:truncate", cell: displayName },
  {
    header: "Email",
    bareOnPhone: true,
    className: "max-w-72 text-muted sm:truncate",
    cell: (row) => row.name && row.email,
  },
  {
    header: "Phone",
    bareOnPhone: true,
    className: "whitespace-nowrap text-muted tabular-nums",
    cell: (row) => row.phone,
  },
  { header: "Status", bareOnPhone: true, cell: (row) => <Standing row={row} /> },
  {
    header: "Added",
    sort: "-createdAt",
    className: "whitespace-nowrap text-muted",
    hideOnPhone: true,
    cell: (row) => <RelativeTime at={row.createdAt} />,
  },
];

/** Everyone, or the members of `list`, with search, export and bulk actions. */
export function RecipientsTable({ list: fixedList, empty }: { list?: string; empty: ReactNode }): ReactNode {
  const canWrite = useCan("recipients:write");
  const lists = useLists();
  const segments = useQuery(trpc.segments.list.queryOptions({ limit: 1000 })).data?.data ?? [];
  const filters = useUrlFilters(parsers);
  const { q, segment, list = fixedList, state = "any" } = filters.values;
  const filter = {
    ...(q && { q }),
    ...(segment && { segment }),
    ...(list && { list, state }),
  } satisfies RecipientFilter;
  const sorting = useSorting(columns, "-createdAt");
  const wanted = { ...filter, sort: sorting.sort };
  const recipients = usePaged(trpc.recipients.list, wanted);
  const selection = useSelection(wanted);
  // Counting a search reads every match, so it waits until somebody needs the figure.
  const count = useQuery(
    trpc.recipients.count.queryOptions(filter, { enabled: !q || selection.keys.length > 0 }),
  );
  const total = count.data?.count;

  return (
    <>
      <FilterBar filters={filters}>
        <PeopleSearchFilter placeholder="Address, name, phone or id" />
        {!fixedList && (
          <SelectFilter
            name="list"
            label="List"
            options={lists.map(({ key, name }) => ({ value: key, label: name }))}
          />
        )}
        <SelectFilter
          name="segment"
          label="Segment"
          options={segments.map(({ key, name }) => ({ value: key, label: name }))}
        />
        {list && (
          <SelectFilter
            name="state"
            label="Status"
            options={states.map((value) => ({
              value,
              label: value === "emailable" ? "Can be emailed" : humanize(value),
            }))}
          />
        )}
        <span className="order-last ml-auto flex items-center gap-3 text-muted">
          {total !== undefined && plural(total, "recipient")}
          <ExportButton path="/recipients.csv" query={wanted} rows={recipients.rows} />
        </span>
      </FilterBar>
      <DataTable
        label="Recipients"
        sorting={sorting}
        query={recipients}
        rows={recipients.rows}
        rowKey={(row) => row.id}
        href={(row) => profileHref(row.id)}
        columns={columns}
        filters={filters}
        total={total}
        selection={canWrite ? selection : undefined}
        bulkActions={<BulkActions selection={selection} filter={filter} total={total} />}
        empty={empty}
      />
    </>
  );
}
