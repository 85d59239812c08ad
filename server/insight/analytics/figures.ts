import { z } from "zod";
import { stateCountsSchema } from "#server/ledger/deliveries/counts.ts";
import { type DeliveryState, deliveryStates } from "#server/ledger/deliveries/states.ts";
import { binsOf, percentiles, percentilesSchema } from "./latency.ts";
import type { Cell } from "./read.ts";
import { type Signal, signalBits } from "#server/providers/accounts/signals.ts";
import { type RateName, rateNames } from "./vocabulary.ts";

const rateSchema = z
  .object({
    count: z.number(),
    of: z.number().describe("The denominator: only deliveries for which this is reported or tracked."),
    unreported: z.number().describe("Deliveries left out of `of`, because nothing would have told us."),
  })
  .describe("It is not reported when `of` is 0 and `unreported` is not.");
export type Rate = z.output<typeof rateSchema>;

export const countsFields = {
  counts: stateCountsSchema,
  rates: z.record(z.enum(rateNames), rateSchema),
};

export const figuresSchema = z.object({
  ...countsFields,
  suppressed: z.record(z.string(), z.number()).describe("By reason."),
  opened: z.number(),
  clicked: z.number(),
  complained: z.number(),
  unsubscribed: z.number(),
  latencyMs: percentilesSchema.describe("From due until the provider was called."),
  deliveredLatencyMs: percentilesSchema.describe("From due until delivered."),
});
export type Figures = z.output<typeof figuresSchema>;

const sent: DeliveryState[] = ["sent", "delivered"];
const attempted: DeliveryState[] = [...sent, "bounced", "failed", "unknown"];

/** The same denominators as a campaign's report and its automatic pause use. */
const rates: Record<RateName, { signal: Signal; among: DeliveryState[] }> = {
  delivery: { signal: "delivered", among: attempted },
  bounce: { signal: "bounced", among: attempted },
  complaint: { signal: "complained", among: attempted },
  open: { signal: "opened", among: sent },
  click: { signal: "clicked", among: sent },
  unsubscribe: { signal: "unsubscribed", among: sent },
};

type Totals = Record<string, number>;

/** Adds a cell's measures to `totals`: each under its own name and, if it has a reason, under its state too. */
function add(totals: Totals, { measures }: Cell): Totals {
  for (const [measure, count] of Object.entries(measures)) {
    totals[measure] = (totals[measure] ?? 0) + count;
    const reasonAt = measure.indexOf(":");
    if (reasonAt === -1) continue;
    const state = measure.slice(0, reasonAt);
    totals[state] = (totals[state] ?? 0) + count;
  }
  return totals;
}

function sumOf(totals: Totals, names: string[]): number {
  return names.reduce((sum, name) => sum + (totals[name] ?? 0), 0);
}

/** Deliveries through one provider, of which the same signals were expected. */
interface Kind {
  providerId: number | null;
  signals: number;
  totals: Totals;
}

function kindsOf(cells: Cell[]): Map<string, Kind> {
  const kinds = new Map<string, Kind>();
  for (const cell of cells) {
    const { providerId, signals } = cell;
    const key = `${providerId} ${signals}`;
    kinds.set(key, { providerId, signals, totals: add(kinds.get(key)?.totals ?? {}, cell) });
  }
  return kinds;
}

/**
 * Gives the figures of any part of `all`. Some reports cannot be foreseen, such as an app's receipts for push: once
 * one has come, the other deliveries of that kind count in the rate too.
 */
export function figuresAmong(all: Cell[]): (cells: Cell[]) => Figures {
  const heard = kindsOf(all);

  function rateOf(kinds: Map<string, Kind>, name: RateName): Rate {
    const { signal, among } = rates[name];
    const rate = { count: 0, of: 0, unreported: 0 };
    for (const [key, { providerId, signals, totals }] of kinds) {
      rate.count += totals[signal] ?? 0;
      if (signals & signalBits[signal] || heard.get(key)?.totals[signal]) rate.of += sumOf(totals, among);
      // What failed before it reached a provider was never attempted.
      else if (providerId !== null) rate.unreported += sumOf(totals, among);
    }
    return rate;
  }

  return (cells) => {
    const kinds = kindsOf(cells);
    const totals = cells.reduce(add, {});
    const { opened = 0, clicked = 0, complained = 0, unsubscribed = 0 } = totals;
    const reasons = Object.entries(totals).filter(([measure]) => measure.startsWith("suppressed:"));
    return {
      counts: Object.fromEntries(
        deliveryStates.map((state) => [state, totals[state] ?? 0]),
      ) as Figures["counts"],
      rates: Object.fromEntries(rateNames.map((name) => [name, rateOf(kinds, name)])) as Figures["rates"],
      suppressed: Object.fromEntries(
        reasons.map(([measure, count]) => [measure.replace("suppressed:", ""), count]),
      ),
      opened,
      clicked,
      complained,
      unsubscribed,
      latencyMs: percentiles(binsOf(totals, "sent")),
      deliveredLatencyMs: percentiles(binsOf(totals, "delivered")),
    };
  };
}
