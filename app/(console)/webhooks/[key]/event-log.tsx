"use client";

import { useMutation } from "@tanstack/react-query";
import { RotateCcw, Webhook } from "lucide-react";
import Link from "next/link";
import { parseAsStringLiteral } from "nuqs";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { CodeBlock } from "#app/_ui/copy.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog, DialogActions } from "#app/_ui/dialog.tsx";
import { SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { formatTime, humanize, plural } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { reportCount } from "#app/_ui/report-count.ts";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { optionsOf } from "#app/_ui/vocabulary.tsx";
import { eventStates, keptDays } from "#server/insight/webhooks/vocabulary.ts";

type Event = Outputs["webhooks"]["events"]["data"][number];

const parsers = { state: parseAsStringLiteral(eventStates) };
const tones = { waiting: "warn", delivered: "good", failed: "bad" } as const;

function ReplayButton({
  endpoint,
  id,
  children,
}: {
  endpoint: string;
  id?: string;
  children: string;
}): ReactNode {
  const replay = useMutation(
    trpc.webhooks.replay.mutationOptions({
      onSuccess: ({ count }) =>
        reportCount(
          count,
          count === 0 ? "No event has failed" : `${plural(count, "event")} will be sent again`,
        ),
    }),
  );
  return (
    <Button icon={RotateCcw} loading={replay.isPending} onClick={() => replay.mutate({ key: endpoint, id })}>
      {children}
    </Button>
  );
}

function About({ payload }: Event): ReactNode {
  if (payload.type === "webhook.test") return null;
  const { data } = payload;
  const [href, text] =
    "id" in data
      ? [`/deliveries/${data.id}`, `${data.template} to ${data.address ?? data.recipientId}`]
      : data.recipientId
        ? [`/recipients/${encodeURIComponent(data.recipientId)}`, data.email ?? data.recipientId]
        : [`/suppressions?q=${encodeURIComponent(data.email ?? data.phone ?? "")}`, data.email ?? data.phone];
  return (
    <Link href={href} prefetch={false} className="hover:underline">
      {text}
    </Link>
  );
}

function Details({ endpoint, event }: { endpoint: string; event: Event }): ReactNode {
  const { payload, attempts, nextAttemptAt } = event;
  return (
    <Dialog
      size="lg"
      title={payload.type}
      trigger={
        <Button size="sm" aria-label={`Details of ${payload.id}`}>
          Details
        </Button>
      }
    >
      <CodeBlock label="Body" code={JSON.stringify(payload, null, 2)} />
      <ol aria-label="Attempts" className="flex flex-col gap-1">
        {attempts.map(({ at, failure }, index) => (
          <li key={index}>
            <span className="mr-3 text-muted tabular-nums">{formatTime(at)}</span>
            {failure ?? "Delivered."}
          </li>
        ))}
        {nextAttemptAt && <li className="text-muted">Next attempt at {formatTime(nextAttemptAt)}</li>}
      </ol>
      <DialogActions cancel="Done">
        <ReplayButton endpoint={endpoint} id={payload.id}>
          Send again
        </ReplayButton>
      </DialogActions>
    </Dialog>
  );
}

export function EventLog({ endpoint }: { endpoint: string }): ReactNode {
  const filters = useUrlFilters(parsers);
  const columns: Column<Event, SortOf<typeof trpc.webhooks.events>>[] = [
    { header: "Event", cell: ({ payload }) => payload.type },
    { header: "About", bareOnPhone: true, className: "wrap-anywhere", cell: (event) => <About {...event} /> },
    {
      header: "State",
      cell: ({ state, attempts, nextAttemptAt }) => (
        <span className="flex flex-wrap items-center gap-x-2">
          <Badge dot tone={tones[state]}>
            {nextAttemptAt ? "Failed, will retry" : humanize(state)}
          </Badge>
          <span className="text-xs text-muted">{attempts.at(-1)?.failure}</span>
        </span>
      ),
    },
    {
      header: "When",
      sort: "-timestamp",
      className: "text-muted",
      cell: ({ payload }) => <RelativeTime at={payload.timestamp} />,
    },
    { header: "Actions", align: "actions", cell: (event) => <Details endpoint={endpoint} event={event} /> },
  ];
  const sorting = useSorting(columns, "-timestamp");
  const events = usePaged(
    trpc.webhooks.events,
    { key: endpoint, ...filters.values, sort: sorting.sort },
    () => 3000,
  );

  return (
    <Section
      title="Events"
      description={`Kept for ${keptDays} days.`}
      actions={
        (filters.active || Boolean(events.rows?.length)) && (
          <>
            <SelectFilter name="state" label="State" options={optionsOf(eventStates, humanize)} />
            <ReplayButton endpoint={endpoint}>Replay failed</ReplayButton>
          </>
        )
      }
    >
      <DataTable
        label="Events"
        sorting={sorting}
        query={events}
        rows={events.rows}
        rowKey={({ payload }) => payload.id}
        columns={columns}
        filters={filters}
        empty={
          <EmptyState icon={Webhook} title="No events yet">
            They appear here as messages are sent.
          </EmptyState>
        }
      />
    </Section>
  );
}
