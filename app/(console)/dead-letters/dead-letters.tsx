"use client";

import { CircleCheck } from "lucide-react";
import { createSerializer, parseAsString } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Card, Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { FilterBar, PeopleSearchFilter, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { useSelection } from "#app/_ui/selection.ts";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { reasonNames } from "#app/_ui/vocabulary.tsx";
import type { DeliveryView } from "#server/ledger/deliveries/views.ts";
import { deliveryColumns, deliveryHref } from "../deliveries/columns.tsx";
import { CommonFilters, commonParsers, noneOption } from "../deliveries/filters.tsx";
import { DeadLetterActions, type DeadState } from "./actions.tsx";
import { type Cause, useCauses } from "./use-causes.ts";

const parsers = { ...commonParsers, answer: parseAsString };
const withFilters = createSerializer(parsers);
const pollMs = 5000;

const reasonsOf = {
  failed: ["rejected", "undelivered", "attempts_exhausted", "expired", "render_error", "internal_error"],
  unknown: ["in_doubt"],
} as const;

const emptyTexts = {
  failed: {
    title: "No dead letters",
    text: "A delivery that fails for good waits here, for you to replay or discard.",
  },
  unknown: {
    title: "Nothing is in doubt",
    text: "A delivery waits here if a crash or a time-out hid whether it arrived.",
  },
};

function causeText(reason: Cause["reason"], answer: string | null): ReactNode {
  return (
    <span className="block min-w-0">
      {reasonNames[reason]}
      <span className="line-clamp-2 text-xs font-normal wrap-anywhere text-muted">{answer}</span>
    </span>
  );
}

const causeColumns: Column<Cause>[] = [
  {
    header: "Cause",
    className: "max-w-sm",
    cell: ({ reason, example }) => causeText(reason, example),
  },
  deliveryColumns.template,
  deliveryColumns.channel,
  deliveryColumns.provider,
  { header: "Count", align: "right", className: "font-medium", cell: ({ count }) => formatNumber(count) },
  {
    header: "Latest",
    align: "right",
    className: "text-muted",
    cell: ({ lastAt }) => <RelativeTime at={lastAt} />,
  },
];

const letterColumns: Column<DeliveryView>[] = [
  deliveryColumns.to,
  {
    header: "Cause",
    className: "max-w-xs",
    cell: ({ reason, detail }) => reason && causeText(reason, detail),
  },
  deliveryColumns.template,
  deliveryColumns.channel,
  {
    header: "Since",
    align: "right",
    className: "text-muted",
    cell: ({ failedAt }) => failedAt && <RelativeTime at={failedAt} />,
  },
];

function causeHref({ state, reason, channel, template, provider, answer }: Cause): string {
  const page = state === "failed" ? "/dead-letters" : "/dead-letters/unknown";
  return withFilters(page, { reason, channel, template, answer, provider: provider ?? noneOption.value });
}

export function DeadLetters({ state, intro }: { state: DeadState; intro?: ReactNode }): ReactNode {
  const canAct = useCan("deliveries:act");
  const filters = useUrlFilters(parsers);
  const filter = {
    ...filters.values,
    state,
  };
  const causes = useCauses(filter);
  const selection = useSelection(filter);
  const letters = usePaged(
    trpc.deliveries.deadLetters.list,
    filter,
    () => selection.keys.length === 0 && pollMs,
  );
  const { total } = causes;

  if (total === 0 && !filters.active) {
    return (
      <Card>
        <EmptyState icon={CircleCheck} title={emptyTexts[state].title}>
          {emptyTexts[state].text}
        </EmptyState>
      </Card>
    );
  }

  // Those that fail after the count was shown are no part of what is replayed or discarded.
  const latest = causes.rows
    ?.map(({ lastAt }) => lastAt)
    .toSorted()
    .at(-1);
  const allCounted = { filter: { ...filter, lastAt: latest } };
  const causeActions: Column<Cause> = {
    header: "Actions",
    align: "actions",
    cell: ({ reason, channel, template, provider, answer, count, lastAt }) => (
      <DeadLetterActions
        state={state}
        count={count}
        target={{ filter: { ...filter, reason, channel, template, provider, answer, lastAt } }}
      />
    ),
  };
  const letterActions: Column<DeliveryView> = {
    header: "Actions",
    align: "actions",
    cell: ({ id }) => <DeadLetterActions state={state} count={1} target={{ ids: [id] }} />,
  };

  return (
    <>
      {intro}
      <FilterBar filters={filters}>
        <PeopleSearchFilter placeholder="Address, name or any id" />
        <CommonFilters reasons={reasonsOf[state]} />
        {filter.answer && (
          <SelectFilter
            name="answer"
            label="Answer"
            options={[{ value: filter.answer, label: "Only this one" }]}
          />
        )}
      </FilterBar>
      {total !== 0 && (
        <Section
          title="By cause"
          actions={
            canAct &&
            (causes.rows?.length ?? 0) > 1 && (
              <>
                <span className="text-muted">All {formatNumber(total ?? 0)}:</span>
                <DeadLetterActions state={state} count={total} target={allCounted} />
              </>
            )
          }
        >
          <DataTable
            label="Causes"
            query={causes}
            rows={causes.rows}
            columns={canAct ? [...causeColumns, causeActions] : causeColumns}
            rowKey={causeHref}
            href={causeHref}
          />
        </Section>
      )}
      <Section title="One by one">
        <DataTable
          label="Dead letters"
          query={letters}
          rows={letters.rows}
          columns={canAct ? [...letterColumns, letterActions] : letterColumns}
          rowKey={(letter) => letter.id}
          href={deliveryHref}
          filters={filters}
          total={total}
          selection={canAct ? selection : undefined}
          bulkActions={
            <DeadLetterActions
              state={state}
              count={selection.all ? total : selection.keys.length}
              target={selection.all ? allCounted : { ids: selection.keys }}
              onDone={selection.clear}
            />
          }
        />
      </Section>
    </>
  );
}
