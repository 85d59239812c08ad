import { z } from "zod";
import { timetableOf } from "../definition/timing.ts";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import type { CompiledVersion } from "../definition/version.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";

const tag = z.string().trim().min(1).max(200);

/** A campaign's own choices. What it leaves out follows the workspace's settings. */
export const trackingChoiceSchema = z.strictObject({
  opens: z.boolean().optional(),
  clicks: z.boolean().optional(),
  utm: z
    .strictObject({ source: tag, medium: tag, campaign: tag, content: tag, term: tag })
    .partial()
    .optional(),
});
export type TrackingChoice = z.output<typeof trackingChoiceSchema>;

export interface TrackingOptions {
  opens: boolean;
  clicks: boolean;
  /** A click stops a later step of an escalation, so it must be noticed wherever it safely can be. */
  stopsEscalation?: boolean;
  utm?: TrackingChoice["utm"];
}

export interface Email {
  category: { kind: CategoryKind };
  version: Pick<CompiledVersion, "escalation" | "channels">;
  intent: { hasSecrets: boolean; options: { tracking?: TrackingChoice } | null };
}

function hasStepAfterEmail({ escalation, channels }: Email["version"]): boolean {
  if (!escalation) return false;
  const steps = timetableOf(escalation, channels);
  const email = steps.find(({ channel }) => channel === "email");
  return email !== undefined && steps.some(({ afterSeconds }) => afterSeconds > email.afterSeconds);
}

/** What to add to an email. Mail in a required category, such as a reset link, is never touched. */
export function trackingOptions(
  settings: Settings["tracking"],
  { category: { kind }, version, intent }: Email,
): TrackingOptions {
  if (kind === "required") return { opens: false, clicks: false };
  const choice = intent.options?.tracking ?? {};
  const stopsEscalation = hasStepAfterEmail(version) && (choice.clicks ?? settings.clicks);
  if (intent.hasSecrets) return { opens: false, clicks: stopsEscalation, stopsEscalation };
  const byDefault = kind === "marketing" || settings.ordinary;
  return {
    opens: choice.opens ?? (byDefault && settings.opens),
    clicks: stopsEscalation || (choice.clicks ?? (byDefault && settings.clicks)),
    stopsEscalation,
    utm: choice.utm,
  };
}
