import { Readable } from "node:stream";
import { z } from "zod";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { inWords } from "#server/platform/text/field-words.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { deliveryStates } from "#server/ledger/deliveries/states.ts";
import type { Rate } from "./figures.ts";
import { getSplit } from "./report.ts";
import { deliveriesIn, rateNames } from "./vocabulary.ts";

function rateCells({ count, of, unreported }: Rate): CsvCell[] {
  if (of > 0) return [count, of, Number((count / of).toFixed(6))];
  return [count, of, unreported > 0 ? "not reported" : null];
}

const header = [
  "from",
  "to",
  "deliveries",
  "deliveriesBefore",
  ...deliveryStates,
  ...rateNames.flatMap((name) => [`${name} count`, `${name} rate out of`, `${name} rate`]),
  ...["sent", "delivered"].flatMap((state) => [
    `median ms until ${state}`,
    `99th percentile ms until ${state}`,
  ]),
];

/** A split, as CSV. */
export const exportAnalytics = operation({
  permission: "read",
  input: getSplit.input,
  output: z.instanceof(Response),
  audit: { action: "analytics.exported", details: ({ split }) => ({ split }) },
  async run(ctx, input) {
    const { split, period, groups } = await getSplit(ctx, input);
    const rows = groups.map((group) => [
      group[split],
      ...(split === "campaign" ? [group.campaignName] : []),
      group.domainSince ?? period.from,
      period.to,
      deliveriesIn(group),
      group.deliveriesBefore,
      ...deliveryStates.map((state) => group.counts[state]),
      ...rateNames.flatMap((name) => rateCells(group.rates[name])),
      ...[group.latencyMs, group.deliveredLatencyMs].flatMap(({ p50, p99 }) => [p50, p99]),
    ]);
    const names = split === "campaign" ? [split, "name"] : [split];
    return csvResponse(
      `analytics-by-${split}.csv`,
      [...names, ...header].map(inWords),
      Readable.from([rows]),
    );
  },
});
