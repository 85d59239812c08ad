import { z } from "zod";
import { explain } from "../deliveries/explain.ts";
import { type DeliveryRow, deliverySchema, presentDelivery } from "#server/ledger/deliveries/views.ts";
import { type Account, accountSchema, capitalised, type TimeWords } from "#server/ledger/deliveries/words.ts";
import { explainedNotificationSchema } from "../deliveries/notifications.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { channels, channelWords } from "#server/channels/registry.ts";
import { audienceTestSchema } from "./audience-tests.ts";
import { refusedCallSchema } from "./refused-calls.ts";

export const explainedDeliverySchema = deliverySchema.extend(accountSchema.shape);
export type ExplainedDelivery = z.output<typeof explainedDeliverySchema>;

export function explainAll(ctx: Ctx, rows: DeliveryRow[], at: TimeWords): Promise<ExplainedDelivery[]> {
  return Promise.all(
    rows.map(async (row) => ({ ...presentDelivery(row), ...(await explain(ctx, row, at)) })),
  );
}

export const verdictSchema = accountSchema.extend({
  verdict: z.enum([
    "has_delivery",
    "not_started",
    "not_in_audience",
    "excluded",
    "joined_late",
    "held_out",
    "not_reached_yet",
    "cancelled",
    "scheduled",
    "in_digest",
    "refused",
    "never_asked",
    "no_longer_kept",
  ]),
  expectedAt: timestampSchema.nullable().describe("About when it will be sent, if that is known."),
  audience: z.array(audienceTestSchema).describe("For a campaign: how they stand with each part of it now."),
  deliveries: z.array(explainedDeliverySchema).describe("The newest few."),
  notifications: z.array(explainedNotificationSchema).describe("The newest few that have no delivery."),
  refusedCalls: z.array(refusedCallSchema),
});
export type Verdict = z.output<typeof verdictSchema>;

/** A verdict, less the evidence that there is none of. */
export type Finding = Pick<Verdict, "verdict" | "explanation" | "nextStep"> & Partial<Verdict>;

/** The deliveries of one notification to one person, with each channel's sentence in turn. */
export function accountOfAll(deliveries: ExplainedDelivery[]): Account {
  const byChannel = channels.flatMap((channel) => deliveries.find((one) => one.channel === channel) ?? []);
  const told = (part: keyof Account): string =>
    byChannel
      .map((one) =>
        byChannel.length > 1 ? `${capitalised(channelWords[one.channel])} – ${one[part]}` : one[part],
      )
      .join("\n");
  return { explanation: told("explanation"), nextStep: told("nextStep") };
}
