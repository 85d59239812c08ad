import { coalesce } from "#server/platform/db/coalesce.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { prepared, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { NewSuppression, SuppressionReason } from "#server/audience/consent/consent.ts";
import type { Channel } from "#server/channels/registry.ts";
import { suppress } from "#server/audience/consent/suppressions.ts";
import type { Envelope, ProviderEvent } from "#server/channels/adapter/adapter.ts";
import { toMessageId } from "#server/channels/adapter/outcomes.ts";
import { learnFromReports, type Report } from "./late-refusals.ts";
import { isSameMailbox } from "#server/channels/messages/mailbox.ts";
import { applyTestEvents } from "./test-reports.ts";
import { normalizeEmail } from "#server/channels/messages/addresses.ts";
import { copyAddresses, recordLostCopies } from "#server/ledger/deliveries/copies.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { compareKeys, type DeliveryKey, parseDeliveryId } from "#server/channels/messages/ids.ts";
import { fromPartitionOf } from "#server/ledger/deliveries/partitions.ts";
import { attemptsTo, keepsBouncing } from "./soft-bounces.ts";
import { takeBackRefused } from "./take-back.ts";
import { type Changes, transition, type TransitionName } from "#server/ledger/deliveries/transitions.ts";

interface Delivery extends DeliveryKey {
  channel: Channel;
  address: string;
  traceId: string;
  recipientId: number;
  providerId: number | null;
  inDoubt: boolean;
  copies: Pick<Envelope, "cc" | "bcc"> | null;
}

type EventType = ProviderEvent["type"];

const suppressions: Partial<Record<EventType, SuppressionReason>> = {
  bounced: "hard_bounce",
  stopped: "sms_stop",
  complained: "complaint",
};

function settled({ at, detail }: ProviderEvent): Changes {
  return { sentAt: at.getTime(), inDoubt: false, failedAt: null, reason: null, detail: detail ?? null };
}

/** In the order they are applied: weakest first. */
const effects: [EventType, TransitionName, (event: ProviderEvent) => Changes][] = [
  ["accepted", "confirm", settled],
  [
    "failed",
    "failLater",
    (event) => ({ ...settled(event), reason: "undelivered", failedAt: event.at.getTime() }),
  ],
  ["delivered", "deliver", (event) => ({ ...settled(event), deliveredAt: event.at.getTime() })],
  ["bounced", "bounce", (event) => ({ ...settled(event), reason: "hard_bounce" })],
  ["stopped", "bounce", (event) => ({ ...settled(event), reason: "sms_stop" })],
];

/** Locks the deliveries, in key order like every other writer. Ids that are not ours find nothing. */
async function lockDeliveries(tx: Queryable, reports: Report[]): Promise<Map<number, Delivery>> {
  const sorted = reports.map(({ key }) => key).toSorted(compareKeys);
  const notificationIds = sorted.map((key) => key.notificationId);
  const rows = await tx.query<Delivery>(
    prepared(sql`
    select d.*, n.trace_id, case when d.channel = 'email' and n.options -> 'email' is not null then
      json_build_object('cc', n.options #> '{email,cc}', 'bcc', n.options #> '{email,bcc}') end as copies
    from unnest(${notificationIds}::bigint[], ${sorted.map((key) => key.id)}::bigint[]) as k(notification_id, id)
    cross join lateral (
      select notification_id, id, recipient_id, channel, address, provider_id, in_doubt from belfry.deliveries
      where notification_id = k.notification_id and id = k.id and ${fromPartitionOf("notification_id", notificationIds)}
      for no key update
    ) d
    cross join lateral (
      select trace_id, options from belfry.notifications
      where id = k.notification_id and ${fromPartitionOf("id", notificationIds)} offset 0
    ) n
    where d.address is not null`),
  );
  return new Map(rows.map((row) => [row.id, row]));
}

/** A report with its delivery, and the address that it concerns: undefined if that could be any of several. */
interface Known extends Report {
  delivery: Delivery;
  address: string | undefined;
}

function attribute(report: Report, delivery: Delivery): Known {
  const { key, providerId, event } = report;
  const about = (address?: string): Known => ({ key, providerId, event, delivery, address });
  const copies = copyAddresses(delivery.copies);
  const named = event.recipient === undefined ? undefined : (normalizeEmail(event.recipient) ?? "");
  if (named && copies.includes(named)) return about(named);
  if (named && isSameMailbox(delivery.address, named)) return about(delivery.address);
  const known = about(copies.length === 0 ? delivery.address : undefined);
  if (named === undefined) return known;
  // Their mail is forwarded there, perhaps among other places, so only repeats condemn their own address.
  const milder = event.type === "bounced" ? ({ type: "failed", soft: true } as const) : undefined;
  return { ...known, event: { ...event, key: `elsewhere:${event.type}`, ...milder } };
}

function suppressionsOf(reports: Known[]): NewSuppression[] {
  return reports.flatMap(({ delivery: { channel }, address, event: { type, detail } }) => {
    const reason = suppressions[type];
    return reason && address ? [{ channel, address, reason, detail }] : [];
  });
}

/** Stores the reports in their timelines, and returns those that are new and concern the delivery's own address. */
async function noteUnusual(tx: Queryable, reports: Known[]): Promise<Known[]> {
  const rows = reports.map((report) => {
    const { key, providerId, event, address } = report;
    const detail = { answer: event.detail, soft: address === undefined ? undefined : event.soft };
    const eventKey = toMessageId(event.key) ?? event.type;
    return { report, key, providerId, detail, at: event.at, type: event.type, eventKey };
  });
  return (await addEvents(tx, rows)).flatMap(({ report }) => (report.address === undefined ? [] : [report]));
}

async function applyToCopies(ctx: Ctx, tx: Queryable, reports: Known[]): Promise<void> {
  const lost = reports.flatMap(({ key, providerId, address = "", event }) => {
    const { type, detail = "It could not be delivered." } = event;
    const dead = type === "bounced";
    return dead || type === "failed" ? [{ key, providerId, address, detail, dead }] : [];
  });
  await recordLostCopies(ctx, tx, lost);
  const complaints = reports.filter(({ event }) => event.type === "complained");
  await suppress(ctx, tx, suppressionsOf(complaints), "provider");
}

async function applyToDeliveries(ctx: Ctx, tx: Queryable, reports: Known[]): Promise<void> {
  const byType = groupBy(reports, ({ event }) => event.type);
  for (const [type, name, changes] of effects) {
    const moves = (byType.get(type) ?? []).map(({ key, event }) => ({ key, set: changes(event) }));
    await transition(tx, name, moves);
  }
  await suppress(ctx, tx, suppressionsOf(reports), "provider");
}

/** The soft bounces that end a long enough run of them, as the hard ones that they amount to. */
async function hardened(tx: Queryable, reports: Known[]): Promise<Known[]> {
  const dead: Known[] = [];
  for (const report of reports) {
    const { event, delivery } = report;
    if (!event.soft || !keepsBouncing(await attemptsTo(tx, delivery.recipientId, delivery.address))) continue;
    const detail = `Every email for days has bounced. The latest answer: ${event.detail ?? "none"}`;
    dead.push({ ...report, event: { ...event, type: "bounced", detail } });
  }
  return dead;
}

async function apply(ctx: Ctx, tx: Queryable, reports: Report[]): Promise<void> {
  const deliveries = await lockDeliveries(tx, reports);
  const known = reports.flatMap((report) => {
    const delivery = deliveries.get(report.key.id);
    return delivery?.notificationId === report.key.notificationId ? [attribute(report, delivery)] : [];
  });
  const kinds = groupBy(known, ({ event: { type }, providerId, address, delivery }) => {
    // A provider that the delivery has left cannot confirm the call to the next one.
    if (type === "accepted" && providerId !== delivery.providerId && !delivery.inDoubt) return "outdated";
    if (type !== "accepted" && address !== undefined && address !== delivery.address) return "copy";
    // These two are timestamps on the delivery, and harmless to repeat. The rest are rows.
    return type === "accepted" || type === "delivered" ? "ordinary" : "unusual";
  });
  const fresh = await noteUnusual(tx, kinds.get("unusual") ?? []);
  // The copies of an email may have arrived, and must not go twice.
  const refusals = fresh.filter(
    ({ event, delivery }) => event.refusal && copyAddresses(delivery.copies).length === 0,
  );
  const takenBack = await takeBackRefused(ctx, tx, refusals);
  const remaining = fresh.filter((report) => !takenBack.has(report));
  await applyToDeliveries(ctx, tx, [...(kinds.get("ordinary") ?? []), ...remaining]);
  await applyToDeliveries(ctx, tx, await hardened(tx, fresh));
  await applyToCopies(ctx, tx, kinds.get("copy") ?? []);
  for (const { delivery, event } of known) {
    ctx.log.debug(
      { traceId: delivery.traceId, deliveryId: event.deliveryId, event: event.type },
      "A provider reported",
    );
  }
}

/** A campaign causes a webhook for every message, so those that arrive together share a commit. */
const submit = perContext((ctx) =>
  coalesce(async (reports: Report[]) => {
    await learnFromReports(ctx, reports);
    await ctx.db.transaction((tx) => apply(ctx, tx, reports));
    return [];
  }),
);

/** Resolves once the events are stored. They may repeat, come in any order, and precede our record of the send. */
export async function applyProviderEvents(
  ctx: Ctx,
  /** Undefined for a receipt from a device. */
  providerId: number | undefined,
  events: ProviderEvent[],
): Promise<void> {
  if (providerId !== undefined) await applyTestEvents(ctx, providerId, events);
  await Promise.all(
    events.flatMap((event) => {
      const key = parseDeliveryId(event.deliveryId);
      return key ? [submit(ctx)({ key, providerId, event })] : [];
    }),
  );
}
