"use client";

import { ChartColumn } from "lucide-react";
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import type { ReactNode } from "react";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { FilterBar, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { formatTime } from "#app/_ui/format.ts";
import type { Option } from "#app/_ui/inputs.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { channelOptions, laneOptions } from "#app/_ui/vocabulary.tsx";
import { deliveriesIn, type Dimension, none } from "#server/insight/analytics/vocabulary.ts";
import { channels, lanes } from "#server/channels/registry.ts";
import { useCampaignOptions, useProviderOptions, useTemplateOptions } from "../deliveries/filters.tsx";
import { PeriodPicker, usePeriod } from "./period.tsx";
import { RateChart } from "./rate-chart.tsx";
import { RateStats } from "./rates.tsx";
import { formatPeriod, type Question, type Report, rowsWithin, useReport } from "./report.ts";
import { Speed } from "./speed.tsx";
import { noneNames, Split, useSplit } from "./split.tsx";
import { SuppressionReasons, Volume } from "./volume.tsx";

const parsers = {
  channel: parseAsStringLiteral(channels),
  lane: parseAsStringLiteral(lanes),
  provider: parseAsString,
  template: parseAsString,
  campaign: parseAsString,
  locale: parseAsString,
  domain: parseAsString,
};

function orNone(dimension: Dimension, options: Option[] = []): Option[] {
  return [...options, { value: none, label: noneNames[dimension] ?? none }];
}

/** A locale or a domain is chosen from its row of the split. */
function ScopeFilters({ locale, domain }: Question): ReactNode {
  const providers = useProviderOptions();
  const templates = useTemplateOptions();
  const campaigns = useCampaignOptions();
  return (
    <>
      <SelectFilter name="channel" label="Channel" options={channelOptions} />
      <SelectFilter name="lane" label="Lane" options={laneOptions} />
      <SelectFilter name="provider" label="Provider" options={orNone("provider", providers)} />
      <SelectFilter name="template" label="Template" options={templates} />
      <SelectFilter name="campaign" label="Campaign" options={orNone("campaign", campaigns)} />
      {locale && <SelectFilter name="locale" label="Locale" options={orNone("locale")} />}
      {domain && <SelectFilter name="domain" label="Domain" options={orNone("domain")} />}
    </>
  );
}

function comparison({ period, previous, timeZone }: Report, { range, from, to }: Question): string {
  const withTimes = range === "24h" && !from && !to;
  const [now, before] = [period, previous.period].map((one) => formatPeriod(one, timeZone, withTimes));
  const isCut = !withTimes && previous.period.to < period.from;
  return `${now}, compared with ${before}${isCut ? " to the same time" : ""}.`;
}

export default function AnalyticsPage(): ReactNode {
  const filters = useUrlFilters(parsers);
  const [, setScope] = useQueryStates(parsers, { history: "push" });
  const question = { ...filters.values, ...usePeriod() };
  const query = useReport(question);
  const split = useSplit(question);

  function figuresOf(report: Report): ReactNode {
    if (deliveriesIn(report.total) === 0) {
      return (
        <Card>
          <EmptyState
            icon={ChartColumn}
            title={filters.active ? "Nothing matches in this period" : "No deliveries in this period"}
            action={filters.active && <Button onClick={filters.clear}>Clear filters</Button>}
          >
            Choose a longer period. Figures appear here as soon as something is sent.
          </EmptyState>
        </Card>
      );
    }
    const since = report.streams[0]?.domainSince;
    const rowsOf = rowsWithin(question, { ...report.period, from: since ?? report.period.from });
    return (
      <>
        {since && (
          <Notice>
            {question.domain} has been counted on its own since {formatTime(since, report.timeZone)}. Its
            earlier deliveries are among “All other domains”.
          </Notice>
        )}
        <RateStats report={report} rowsOf={rowsOf} />
        <Volume report={report} rowsOf={rowsOf} />
        <Split
          question={question}
          report={report}
          query={split}
          narrow={(dimension, value) => void setScope({ [dimension]: value })}
        />
        <div className="mt-2 grid gap-5 xl:grid-cols-[minmax(0,1fr)_26rem]">
          <RateChart report={report} />
          <SuppressionReasons report={report} rowsOf={rowsOf} />
        </div>
        <Speed report={report} rowsOf={rowsOf} />
      </>
    );
  }

  return (
    <Page
      title="Analytics"
      description={query.data ? comparison(query.data, question) : "What was sent, and what became of it."}
      actions={<PeriodPicker report={query.data} />}
    >
      <FilterBar filters={filters}>
        <ScopeFilters {...question} />
      </FilterBar>
      <Loaded query={query}>{figuresOf}</Loaded>
    </Page>
  );
}
