import { type IntentOptions, unexpired } from "#server/ledger/deliveries/intents.ts";
import { z } from "zod";
import { timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { DeliveryReason, DeliveryState } from "#server/ledger/deliveries/states.ts";
import type { EventDetail } from "#server/ledger/deliveries/events.ts";
import { formatNotificationId } from "#server/channels/messages/ids.ts";
import { readResends, type Resend } from "./resends.ts";
import type { DeliveryRow } from "#server/ledger/deliveries/views.ts";

export const timelineStepSchema = z.object({
  at: timestampSchema,
  type: z.string(),
  title: z.string(),
  detail: z.string().nullable(),
  /** When the delivery was next due, after a wait or a failed attempt. */
  until: timestampSchema.nullable(),
  tone: z.enum(["neutral", "good", "warn", "bad"]),
  notificationId: z.string().optional().describe("Of a `resent` step: the new notification."),
});
type Step = z.output<typeof timelineStepSchema>;
type Look = [title: string, tone: Step["tone"]];

const sources: Record<string, string> = {
  api: "Requested through the API",
  outbox: "Requested through the outbox",
  campaign: "Campaign started",
  console: "Requested in the console",
  resend: "Requested again by the team",
};

const holds: Partial<Record<DeliveryReason, string>> = {
  quiet_hours: "Held for quiet hours",
  sending_window: "Held for the sending window",
  frequency_cap: "Held by the frequency limit",
  sms_budget: "Held for tomorrow's SMS budget",
  escalation: "Held while they may read it on another channel",
};

const failedAttempts: Record<string, Look> = {
  transient: ["Attempt failed", "warn"],
  throttled: ["Asked to slow down", "warn"],
  misconfigured: ["Refused by the provider", "warn"],
  in_doubt: ["No clear answer from the provider", "warn"],
  crashed: ["The worker stopped during the call", "warn"],
  rejected: ["Message refused", "bad"],
  dead_address: ["Bounced", "bad"],
};

const events: Record<string, Look> = {
  replayed: ["Replayed", "neutral"],
  discarded: ["Discarded from the dead letters", "neutral"],
  delayed: ["The provider reported a delay", "warn"],
  failed: ["The provider could not deliver it", "bad"],
  bounced: ["Bounced", "bad"],
  copy_failed: ["A copy did not reach its address", "warn"],
  stopped: ["Blocked: they replied STOP", "bad"],
  complained: ["Reported as spam", "bad"],
  unsubscribed: ["Unsubscribed", "warn"],
  opened: ["Opened", "good"],
  clicked: ["Clicked", "good"],
  machine_opened: ["Opened by a scanner or privacy proxy", "neutral"],
  machine_clicked: ["Link followed by a scanner", "neutral"],
};

interface EventRow {
  at: Date;
  type: string;
  provider: string | null;
  detail: (EventDetail & { url?: string }) | null;
}

function step(at: Date, type: string, [title, tone]: Look, detail?: string | null, until?: string): Step {
  return { at: at.toISOString(), type, title, tone, detail: detail || null, until: until ?? null };
}

function repeatNote({ outcome, again, sameKey }: EventDetail): string | undefined {
  if (sameKey) return "The same request is repeated under the same key, so it arrives once.";
  const inDoubt = outcome === "in_doubt" || outcome === "crashed";
  return inDoubt && again ? "It is sent again with the same message id, and may arrive twice." : undefined;
}

function eventStep({ at, type, provider, detail: given }: EventRow): Step {
  const detail = given ?? {};
  if (type === "waited")
    return step(at, type, [(detail.reason && holds[detail.reason]) ?? "Held", "neutral"], null, detail.until);
  if (type === "escalated")
    return step(at, type, ["Brought forward", "neutral"], "The step before it could not reach them.");
  if (type === "diverted") {
    const title = detail.copies ? "Copies diverted to the sandbox" : "Diverted to the sandbox";
    const unlisted = detail.copies?.join(", ") ?? "them";
    return step(at, type, [title, "warn"], `BELFRY_ALLOW_TO does not list ${unlisted}.`);
  }
  const look = type === "attempt_failed" ? failedAttempts[detail.outcome ?? ""] : events[type];
  const answer = detail.answer && (provider ? `${provider}: ${detail.answer}` : detail.answer);
  const parts = [answer, repeatNote(detail), detail.url, detail.by && `By ${detail.by}`];
  return step(at, type, look ?? [type, "neutral"], parts.filter(Boolean).join(" · "), detail.until);
}

/** Endings that leave no event of their own. */
function endingOf({ state, reason, provider }: DeliveryRow): Look | undefined {
  const looks: Partial<Record<DeliveryState, Look>> = {
    sending: ["Calling the provider", "neutral"],
    suppressed: ["Not sent", "neutral"],
    cancelled: ["Cancelled", "neutral"],
    unknown: ["Outcome unknown", "warn"],
  };
  if (reason === "already_seen") return ["Stopped: they had read it", "good"];
  if (state !== "failed") return looks[state];
  // One that waited out an outage was never tried, and so has no other step that tells of it.
  if (reason === "expired")
    return [provider ? `Expired while ${provider} was down or busy` : "Expired", "bad"];
  if (reason === "render_error") return ["Could not be rendered", "bad"];
  if (reason === "internal_error") return ["Set aside: Belfry kept failing on it", "bad"];
  return reason === "attempts_exhausted" ? ["Given up: moved to the dead letters", "bad"] : undefined;
}

interface Request {
  source: string;
  createdAt: Date;
  sendAt: Date | null;
  options: IntentOptions | null;
}

const sends = (count: number): string => `${count} ${count === 1 ? "send" : "sends"}`;

function requestSteps({ source, createdAt, sendAt, options }: Request): Step[] {
  if (source !== "digest" || !options?.digest) {
    const until = sendAt && sendAt > createdAt ? sendAt.toISOString() : undefined;
    const title = `${sources[source] ?? "Requested"}${until ? ", for later" : ""}`;
    return [step(createdAt, "requested", [title, "neutral"], null, until)];
  }
  const { count, since } = options.digest;
  const closed = `The digest closed with ${sends(count)}`;
  return [
    step(new Date(since), "requested", ["The first send opened a digest", "neutral"]),
    step(createdAt, "digested", [closed, "neutral"]),
  ];
}

function expiredItemsStep({ sentAt, claimedAt }: DeliveryRow, { options }: Request): Step | undefined {
  if (!options?.digest || !sentAt || !claimedAt) return undefined;
  const count = options.digest.count - unexpired(options.digest, claimedAt).count;
  const title = `Left out ${sends(count)} that had expired`;
  return count > 0 ? step(claimedAt, "digested", [title, "neutral"]) : undefined;
}

/** So that two agents do not each send it again. */
function resendStep({ id, at, by }: Resend): Step {
  const notificationId = formatNotificationId(id);
  const detail = `${notificationId}${by ? ` · By ${by}` : ""}`;
  return { ...step(at, "resent", ["Sent again, as a new message", "neutral"], detail), notificationId };
}

/** The ordinary steps come from the delivery's timestamps, and the unusual ones from its events. */
export async function timelineOf(db: Queryable, row: DeliveryRow, request: Request): Promise<Step[]> {
  const stored = await db.query<EventRow>(sql`
    select e.at, e.type, e.detail, p.key as provider
    from belfry.delivery_events e left join belfry.providers p on p.id = e.provider_id
    where e.notification_id = ${row.notificationId} and e.delivery_id = ${row.id} and e.type <> 'resent'
    order by e.at limit 500`);
  const { createdAt, sentAt, deliveredAt } = row;
  // A provider stamps its reports with its own clock, sometimes in whole seconds. None precedes the send.
  const afterSend = (at: Date): Date => (sentAt && at < sentAt ? sentAt : at);
  // A diversion is noted during the call, whose start is the time of the send.
  const beforeSend = (event: EventRow): EventRow =>
    event.type === "diverted" && sentAt && event.at > sentAt ? { ...event, at: sentAt } : event;
  const isReport = ({ type }: EventRow): boolean =>
    type in events && type !== "replayed" && type !== "discarded";
  const accepted = row.providerType === "sandbox" ? "Kept in the sandbox" : `Accepted by ${row.provider}`;
  const ending = endingOf(row);
  const steps = [
    ...requestSteps(request),
    step(createdAt, "queued", [`Queued in the ${row.lane} lane`, "neutral"]),
    ...stored.filter((event) => !isReport(event)).map((event) => eventStep(beforeSend(event))),
    expiredItemsStep(row, request),
    sentAt && step(sentAt, "sent", [accepted, "good"], row.providerMessageId),
    deliveredAt && step(afterSend(deliveredAt), "delivered", ["Delivered", "good"]),
    ...stored.filter(isReport).map((event) => eventStep({ ...event, at: afterSend(event.at) })),
    ending && step(row.failedAt ?? row.claimedAt ?? createdAt, row.state, ending),
    ...(await readResends(db, [row]))(row).map(resendStep),
  ];
  return steps.flatMap((one) => one ?? []).toSorted((a, b) => a.at.localeCompare(b.at));
}
