import { formatNotificationId } from "#server/channels/messages/ids.ts";
import { selectDeliveries } from "#server/ledger/deliveries/views.ts";
import type { TimeWords } from "#server/ledger/deliveries/words.ts";
import { type ExplainedNotification, readExplained } from "../deliveries/notifications.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { only, type Queryable, sql } from "#server/platform/db/sql.ts";
import type { StoredRecipient } from "./audience-tests.ts";
import { keptDays, namesOfPeople } from "#server/workspace/requests/refusal-log.ts";
import { readRefusedCalls, type RefusedCall } from "./refused-calls.ts";
import { findUndispatched } from "./undispatched.ts";
import { accountOfAll, explainAll, type ExplainedDelivery, type Finding } from "./verdict.ts";

const shown = 10;
const maxTwins = 20;

/** Their addresses, present and former. An application may have sent to one before it was corrected, or still do. */
async function addressesOf(db: Queryable, { rowId, email, phone }: StoredRecipient): Promise<string[]> {
  const former = await db.query<{ address: string }>(sql`
    select distinct address from belfry.other_addresses where recipient_id = ${rowId} and not redirected limit ${maxTwins}`);
  return [email, phone, ...former.map(({ address }) => address)].filter((address) => address !== null);
}

/** The person, and guests at their addresses: an application may send to a bare address that a known person has. */
async function withGuests(db: Queryable, rowId: number, addresses: string[]): Promise<number[]> {
  const guests = await db.query<{ id: number }>(sql`
    select id from belfry.recipients
    where guest and (email = any(${addresses}::text[]) or phone = any(${addresses}::text[])) limit ${maxTwins}`);
  return [rowId, ...guests.map(({ id }) => id)];
}

/** Something that was asked for, and what to say if it is the latest. */
interface Lead {
  askedAt: string;
  finding: Finding;
}

function notificationLead(notification: ExplainedNotification): Lead {
  const { state, digestClosesAt, sendAt, createdAt, explanation, nextStep } = notification;
  const ended = { cancelled: "cancelled", failed: "refused", dispatched: "in_digest" } as const;
  const verdict = state === "created" ? (digestClosesAt ? "in_digest" : "scheduled") : ended[state];
  const expectedAt = state === "created" ? (digestClosesAt ?? sendAt) : null;
  return { askedAt: createdAt, finding: { verdict, explanation, nextStep, expectedAt } };
}

function refusalLead(call: RefusedCall, at: TimeWords): Lead {
  const finding: Finding = {
    verdict: "refused",
    explanation: `Not sent: the application asked for it ${at(new Date(call.at))}, but its request was refused.`,
    nextStep: `Show a developer the request ${call.requestId}, which was told: ${call.message}`,
  };
  return { askedAt: call.at, finding };
}

async function deliveryLead(
  ctx: Ctx,
  formerAddresses: string[],
  deliveries: ExplainedDelivery[],
  latestId: number,
  at: TimeWords,
): Promise<Lead> {
  const latest = deliveries.filter(({ notificationId }) => notificationId === formatNotificationId(latestId));
  const { digestCount, createdAt } = only(await readExplained(ctx, [latestId], at));
  const { explanation: outcome, nextStep } = accountOfAll(latest);
  const former = latest.find(({ address }) => address !== null && formerAddresses.includes(address));
  const explanation = former
    ? `It was addressed to ${former.address}, which is not their address now. ${outcome}`
    : outcome;
  const askedAt = latest[0]?.createdAt ?? createdAt;
  if (digestCount === null || digestCount <= 1)
    return { askedAt, finding: { verdict: "has_delivery", explanation, nextStep } };
  const merged = `${digestCount} of these were merged into one digest.\n${explanation}`;
  return { askedAt, finding: { verdict: "in_digest", explanation: merged, nextStep } };
}

async function whyNothing(db: Queryable, recipientIds: number[], templateKey: string): Promise<Finding> {
  const { inOutbox, campaign } = await db.one<{ inOutbox: boolean; campaign: string | null }>(sql`
    select exists (
      select from belfry.outbox where template = ${templateKey}
        and coalesce(options #>> '{to,id}', options ->> 'to', recipient) in (${namesOfPeople(recipientIds)})
    ) as in_outbox, (
      select c.name from belfry.campaigns c
      where c.started_at is not null and c.plan ->> 'template' = ${templateKey} order by c.id desc limit 1
    ) as campaign`);
  if (inOutbox) {
    return {
      verdict: "scheduled",
      explanation:
        "Not sent yet: the application has asked for it, and the request is waiting to be taken up.",
      nextStep:
        "It is in the outbox. If it stays there, check on the Operations page that a worker is running.",
    };
  }
  return {
    verdict: "never_asked",
    explanation:
      "Not sent: there is no record that the application ever asked for this message to be sent to them.",
    nextStep: campaign
      ? `The campaign “${campaign}” sends this template: ask about that instead.`
      : `Ask a developer to check the application's side. A call with a wrong key or another id is among the refused calls, for up to ${keptDays} days.`,
  };
}

/** The latest request decides, whatever became of it. */
export async function whyNotTemplate(
  ctx: Ctx,
  person: StoredRecipient,
  template: { id: number; key: string },
  at: TimeWords,
): Promise<Finding> {
  const { db } = ctx;
  const addresses = await addressesOf(db, person);
  const people = await withGuests(db, person.rowId, addresses);
  // A send moves on from undispatched to delivered, so reading in that order misses none.
  const waiting = await findUndispatched(ctx, people, template, shown);
  const [rows, explained, refusedCalls] = await Promise.all([
    selectDeliveries(
      db,
      sql`where recipient_id = any(${people}::bigint[]) and template_id + 0 = ${template.id}
        order by notification_id + 0 desc limit ${shown}`,
    ),
    readExplained(ctx, waiting, at),
    readRefusedCalls(
      db,
      sql`kind = 'send' and template = ${template.key} and about && (array(${namesOfPeople(people)}) || ${addresses}::text[])`,
      shown,
    ),
  ]);
  const notifications = explained.filter(
    ({ state, digestId }) => state !== "dispatched" || digestId !== null,
  );
  const deliveries = await explainAll(ctx, rows, at);
  const former = addresses.filter((address) => address !== person.email && address !== person.phone);
  const [latest] = [
    notifications[0] && notificationLead(notifications[0]),
    rows[0] && (await deliveryLead(ctx, former, deliveries, rows[0].notificationId, at)),
    refusedCalls[0] && refusalLead(refusedCalls[0], at),
  ]
    .filter((lead) => lead !== undefined)
    .toSorted((a, b) => b.askedAt.localeCompare(a.askedAt));
  const finding = latest?.finding ?? (await whyNothing(db, people, template.key));
  return { ...finding, deliveries, notifications, refusedCalls };
}
