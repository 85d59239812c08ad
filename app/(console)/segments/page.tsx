"use client";

import { useQuery } from "@tanstack/react-query";
import { Funnel, Plus } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { api, failureOf, type Outputs, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { EmptyState, Skeleton } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { describeFilter } from "#server/audience/segments/describe.ts";
import { unsavedKey } from "./draft.ts";

type Segment = Outputs["segments"]["get"];

/** A count may read every recipient, so the rows take turns rather than load the database all at once. */
let lastCount: Promise<unknown> = Promise.resolve();

function Size({ segmentKey: key }: { segmentKey: string }): ReactNode {
  const size = useQuery({
    queryKey: trpc.segments.estimate.queryKey({ key }),
    staleTime: 60_000,
    queryFn({ signal }) {
      const counted = lastCount.then(() => api.segments.estimate.query({ key }, { signal }));
      lastCount = counted.catch(() => undefined);
      return counted;
    },
  });
  if (size.error) return <span className="text-bad">{failureOf(size.error).message}</span>;
  return size.data ? (
    `${size.data.exact ? "" : "about "}${formatNumber(size.data.count)}`
  ) : (
    <Skeleton className="inline-block h-4 w-12 align-middle" />
  );
}

export default function SegmentsPage(): ReactNode {
  const canWrite = useCan("campaigns:write");
  const catalogue = useQuery(trpc.segments.catalogue.queryOptions());

  const columns: Column<Segment, SortOf<typeof trpc.segments.list>>[] = [
    { header: "Name", sort: "name", cell: (segment) => segment.name },
    {
      header: "Conditions",
      bareOnPhone: true,
      className: "w-1/2 text-muted",
      cell: ({ filter }) => (
        <span className="line-clamp-2 wrap-anywhere">{describeFilter(filter, catalogue.data)}</span>
      ),
    },
    { header: "People", align: "right", cell: ({ key }) => <Size segmentKey={key} /> },
    {
      header: "Changed",
      sort: "-updatedAt",
      align: "right",
      className: "text-muted",
      cell: ({ updatedAt }) => <RelativeTime at={updatedAt} />,
    },
  ];
  const sorting = useSorting(columns, "name");
  const segments = usePaged(trpc.segments.list, { sort: sorting.sort });
  const create = (variant: "primary" | "secondary", label: string): ReactNode =>
    canWrite && (
      <Button asChild variant={variant} icon={Plus}>
        <Link href={`/segments/${unsavedKey}`}>{label}</Link>
      </Button>
    );

  return (
    <Page
      title="Segments"
      description="Groups of people who match conditions. People enter and leave a segment as their data changes."
      actions={
        <>
          <ExportButton path="/segments.csv" query={{ sort: sorting.sort }} rows={segments.rows} />
          {create("primary", "New segment")}
        </>
      }
    >
      <DataTable
        label="Segments"
        sorting={sorting}
        query={segments}
        rows={segments.rows}
        rowKey={({ key }) => key}
        href={({ key }) => `/segments/${key}`}
        columns={columns}
        empty={
          <EmptyState icon={Funnel} title="No segments yet" action={create("secondary", "Build a segment")}>
            For example: customers on the Pro plan who have opened nothing in 90 days.
          </EmptyState>
        }
      />
    </Page>
  );
}
