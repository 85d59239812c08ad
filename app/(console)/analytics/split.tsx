"use client";

import { useQuery, type UseQueryResult } from "@tanstack/react-query";
import { Funnel } from "lucide-react";
import Link from "next/link";
import { parseAsStringLiteral, useQueryState } from "nuqs";
import { type ReactNode, useState } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { IconButton } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { cn } from "#app/_ui/cn.ts";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { ExportButton } from "#app/_ui/export-button.tsx";
import { formatCompact, formatNumber, formatShare, formatTime, humanize } from "#app/_ui/format.ts";
import { Segmented, Select } from "#app/_ui/inputs.tsx";
import { type Sorting, type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { ChannelLabel, optionsOf } from "#app/_ui/vocabulary.tsx";
import {
  deliveriesIn,
  type Dimension,
  dimensions,
  none,
  otherDomains,
  type RateName,
  rateNames,
  shareOf,
} from "#server/insight/analytics/vocabulary.ts";
import { fractionOf, isOver, isUnreported, rateWords } from "./rates.tsx";
import { live, type Question, type Report, type RowsOf, rowsWithin } from "./report.ts";
import { UntilDelivered, UntilSent } from "./speed.tsx";

type Group = Outputs["analytics"]["split"]["groups"][number];
type Sort = SortOf<typeof trpc.analytics.split>;

const pageSize = 20;
const splitOptions = optionsOf(dimensions, (name) => `By ${name === "domain" ? "mailbox domain" : name}`);
const splitParser = parseAsStringLiteral(dimensions).withDefault("channel").withOptions({ history: "push" });
const views = ["rates", "speed"] as const;

export const noneNames: Partial<Record<Dimension, string>> = {
  provider: "Reached no provider",
  campaign: "Not in a campaign",
  locale: "Never rendered",
  domain: "No mailbox",
};

function nameOf(group: Group, split: Dimension): ReactNode {
  const value = group[split];
  if (value === null) return <span className="font-normal text-muted">{noneNames[split]}</span>;
  if (split === "channel" && group.channel) return <ChannelLabel channel={group.channel} />;
  if (split === "lane") return humanize(String(value));
  if (split === "domain" && value === otherDomains) return "All other domains";
  return group.campaignName ?? value;
}

function TwoLines({ under, children }: { under: ReactNode; children: ReactNode }): ReactNode {
  return (
    <span className="flex items-baseline gap-x-2 sm:flex-col sm:items-end">
      {children}
      <span className="text-xs whitespace-nowrap text-muted">{under}</span>
    </span>
  );
}

function rateColumn(name: RateName, report: Report, rowsOf: (group: Group) => RowsOf): Column<Group, Sort> {
  const words = rateWords[name];
  return {
    header: words.label,
    sort: `-${name}Rate`,
    align: "right",
    cell(group) {
      const rate = group.rates[name];
      const share = shareOf(rate);
      if (share === null)
        return (
          <span className="text-xs whitespace-nowrap text-muted">
            {isUnreported(rate) ? words.unreported : "–"}
          </span>
        );
      const over = isOver(name, group, report.thresholds);
      return (
        <Link
          href={rowsOf(group)(words.rows)}
          prefetch={false}
          title={fractionOf(name, rate)}
          className="block hover:underline"
        >
          <TwoLines under={over ? "over the limit" : `of ${formatCompact(rate.of)}`}>
            <span className={cn(over && "font-medium text-bad")}>{formatShare(share)}</span>
          </TwoLines>
        </Link>
      );
    },
  };
}

interface SplitProps {
  question: Question;
  report: Report;
  query: ReturnType<typeof useSplit>;
  narrow: (dimension: Dimension, value: string) => void;
}

/** Those of both views, since the columns are made only once there is a report. */
const sorts: Sort[] = [
  "name",
  "deliveries",
  "sentP50Ms",
  "deliveredP50Ms",
  ...rateNames.map((name) => `${name}Rate` as const),
];

function useSplitSorting(): Sorting<Sort> {
  return useSorting(
    sorts.map((sort) => ({ sort })),
    "-deliveries",
  );
}

/** The page calls this, so that the split loads alongside the report. */
export function useSplit(question: Question): UseQueryResult<Outputs["analytics"]["split"], unknown> {
  const [split] = useQueryState("split", splitParser);
  const { sort } = useSplitSorting();
  return useQuery(trpc.analytics.split.queryOptions({ ...question, split, sort }, live(question)));
}

export function Split({ question, report, query, narrow }: SplitProps): ReactNode {
  const [chosen, setChosen] = useQueryState("split", splitParser);
  const [view, setView] = useQueryState("show", parseAsStringLiteral(views).withDefault("rates"));
  const sorting = useSplitSorting();
  const [shown, setShown] = useState(pageSize);
  // While another split loads, the rows on screen are still those of the last one.
  const { split = chosen, groups, period = report.period } = query.data ?? {};
  const valueOf = (group: Group): string => String(group[split] ?? none);
  const rowsOf = (group: Group): RowsOf =>
    rowsWithin(
      { ...question, [split]: valueOf(group) },
      { ...period, from: group.domainSince ?? period.from },
    );

  const figures: Column<Group, Sort>[] =
    view === "rates"
      ? rateNames.map((name) => rateColumn(name, report, rowsOf))
      : [
          {
            header: "Until sent, median / 99%",
            sort: "-sentP50Ms",
            align: "right",
            cell: (group) => <UntilSent {...group} />,
          },
          {
            header: "Until delivered, median / 99%",
            sort: "-deliveredP50Ms",
            align: "right",
            cell: (group) => <UntilDelivered {...group} />,
          },
        ];
  const columns: Column<Group, Sort>[] = [
    {
      header: humanize(split),
      sort: "name",
      className: "wrap-anywhere sm:min-w-36",
      cell: (group) => (
        <>
          {nameOf(group, split)}
          {split === "domain" && group.domainSince && (
            <span className="block text-xs font-normal text-muted">
              since {formatTime(group.domainSince, report.timeZone)}
            </span>
          )}
        </>
      ),
    },
    {
      header: "Deliveries",
      sort: "-deliveries",
      align: "right",
      cell: (group) => (
        <TwoLines under={`${formatCompact(group.deliveriesBefore)} before`}>
          {formatNumber(deliveriesIn(group))}
        </TwoLines>
      ),
    },
    ...figures,
    {
      header: "Narrow",
      align: "actions",
      cornerOnPhone: true,
      cell: (group) => (
        <IconButton
          size="sm"
          icon={Funnel}
          label="Show only these"
          onClick={() => narrow(split, valueOf(group))}
        />
      ),
    },
  ];

  return (
    <Section
      title="Split"
      description={
        split === "domain" &&
        "Big mailbox providers, and domains with 1% of the audience, have their own rows."
      }
      actions={
        <>
          <Select
            aria-label="Split"
            options={splitOptions}
            value={chosen}
            onChange={(event) => void setChosen(event.target.value as Dimension)}
          />
          <Segmented label="Show" options={optionsOf(views)} value={view} onChange={setView} />
          <ExportButton
            path="/analytics/split.csv"
            query={{ ...question, split: chosen, sort: sorting.sort }}
            rows={groups}
          />
        </>
      }
    >
      <DataTable
        label={`Deliveries by ${split}`}
        query={{
          error: query.error,
          refetch: query.refetch,
          isPlaceholderData: query.isPlaceholderData,
          hasNextPage: groups && groups.length > shown,
          fetchNextPage: () => setShown(shown * 3),
        }}
        rows={groups?.slice(0, shown)}
        total={groups?.length}
        columns={columns}
        sorting={sorting}
        rowKey={valueOf}
        href={(group) => rowsOf(group)()}
      />
    </Section>
  );
}
