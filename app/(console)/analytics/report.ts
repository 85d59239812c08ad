import { keepPreviousData, useQuery, type UseQueryResult } from "@tanstack/react-query";
import { type Inputs, type Outputs, trpc } from "#app/_ui/api.ts";
import type { PlotProps } from "#app/_ui/chart-plot.tsx";
import { queryOf } from "#app/_ui/format.ts";
import type { Step } from "#server/insight/analytics/vocabulary.ts";

export type Report = Outputs["analytics"]["report"];
export type Figures = Report["total"];
export type Question = Inputs["analytics"]["report"];

type RowFilter = Record<string, string | number | null | undefined>;
/** The address of the deliveries behind a figure. */
export type RowsOf = (filter?: RowFilter) => string;

export function rowsWithin({ range: _range, ...scope }: Question, period: Report["period"]): RowsOf {
  return (filter) => `/deliveries?${queryOf({ ...scope, ...period, ...filter })}`;
}

/** A long period costs more to sum, and barely moves. */
export function live({ range, from }: Question): {
  refetchInterval: number;
  placeholderData: typeof keepPreviousData;
} {
  return { refetchInterval: range === "24h" && !from ? 5000 : 30_000, placeholderData: keepPreviousData };
}

export function useReport(question: Question): UseQueryResult<Report, unknown> {
  return useQuery(trpc.analytics.report.queryOptions(question, live(question)));
}

export const axisSteps: Record<Step, PlotProps["step"]> = {
  hour: "time",
  day: "day",
  week: "day",
  month: "month",
};

/** "3 – 9 Mar 2027", with clock times if it is counted in hours and is not whole days. */
export function formatPeriod({ from, to }: Report["period"], timeZone: string, withTimes: boolean): string {
  const parts = { day: "numeric", month: "short", timeZone } as const;
  const format = new Intl.DateTimeFormat(
    "en-GB",
    withTimes ? { ...parts, hour: "2-digit", minute: "2-digit" } : { ...parts, year: "numeric" },
  );
  return format.formatRange(new Date(from), new Date(to).getTime() - (withTimes ? 0 : 1));
}
