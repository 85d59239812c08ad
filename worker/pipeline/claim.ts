import { formatTraffic } from "#server/providers/accounts/traffic.ts";
import { contactFieldOf } from "#server/channels/registry.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import {
  busySteps,
  channelOf,
  keysOf,
  nextBatchId,
  type Step,
  type Stream,
} from "#server/ledger/backlog/backlog.ts";
import { newDeliveries, type Wanted } from "#server/ledger/backlog/new-deliveries.ts";
import type { ReservedRow } from "#server/ledger/backlog/reservations.ts";
import { loadPeople, type Person } from "#server/ledger/rules/people.ts";
import { copyAddresses, readCopySuppressions } from "#server/ledger/deliveries/copies.ts";
import { loadFailures } from "#server/ledger/backlog/failures.ts";
import { type Intent, loadIntents } from "#server/ledger/deliveries/intents.ts";
import { type Delivery, loadDeliveries } from "#server/ledger/backlog/load.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import { seenAmong } from "#server/sending/flows/escalation.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import { nearestDomain } from "#server/providers/accounts/sender-domains.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { builtOf, loadVersion } from "#server/content/rendering/compiled.ts";
import { type AttachmentRoom, loadHeavyIntents } from "../batches/attachments.ts";
import type { Candidate, Claim, Opening, Part } from "../batches/batch.ts";
import type { Claimant } from "../batches/outlet.ts";

// For the reserved rows of the backlog, reads everything that decides their members. It writes nothing.

export interface ClaimRequest {
  stream: Stream;
  rows: ReservedRow[];
  /** After a failed claim: whoever has no delivery yet only gets one, as `queued`, so that each can fail alone. */
  undecided: boolean;
}

type Member = Pick<Candidate, "delivery" | "row">;
type Intents = Map<number, Intent>;
type Versions = Map<number, CompiledVersion>;

function present<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Error("A delivery refers to something that is gone.");
  return value;
}

async function loadVersions(ctx: Ctx, db: Queryable, ids: number[]): Promise<Versions> {
  const versions: Versions = new Map();
  for (const id of new Set(ids)) versions.set(id, await loadVersion(ctx, db, id));
  return versions;
}

/** Those that have had to wait before. One that was settled and then replayed can be in two rows. */
async function storedMembers(db: Queryable, rows: ReservedRow[]): Promise<Member[]> {
  const members = rows.flatMap((row) => (row.deliveryIds ? keysOf(row).map((key) => ({ row, ...key })) : []));
  if (members.length === 0) return [];
  const rowOf = new Map(members.map((member) => [member.id, member]));
  const deliveries = await loadDeliveries(db, [...rowOf.values()]);
  return deliveries.map((delivery) => ({ delivery, row: present(rowOf.get(delivery.id)).row }));
}

interface Newcomer extends Wanted {
  intent: Intent;
  row: ReservedRow;
}

/** The rows' members that have no delivery yet: a campaign's people, or new intents that are not cancelled. */
function newcomersIn(
  rows: ReservedRow[],
  intents: Intents,
  versions: Versions,
  { expiresAfterSeconds }: Settings,
): Newcomer[] {
  const newcomers: Newcomer[] = [];
  for (const row of rows.filter(({ deliveryIds }) => !deliveryIds)) {
    const { notificationIds, recipientIds } = row;
    const waitingSince = row.waitingSince.getTime();
    notificationIds.forEach((id, index) => {
      const intent = intents.get(id);
      if (!intent || !(recipientIds || intent.isNew)) return;
      const own = recipientIds ? versions.get(intent.versionId)?.expiresAfterSeconds : intent.lifetimeSeconds;
      newcomers.push({
        intent,
        row,
        recipientId: recipientIds?.[index] ?? intent.recipientId,
        dueAt: recipientIds ? waitingSince : intent.readyAt,
        lifetimeSeconds: own ?? expiresAfterSeconds,
      });
    });
  }
  return newcomers;
}

/** An email with no sender of its own takes its provider's, so any provider will do. */
function senderDomainOf(
  conditions: Conditions,
  intent: Intent,
  version: CompiledVersion,
  person?: Person,
): string | undefined {
  const { senderDomains, settings } = conditions;
  if (!senderDomains) return undefined;
  const locale = version.chooseLocale("email", person?.locale ?? null, settings) ?? "";
  const from = intent.options?.email?.from ?? builtOf(version).sources[locale]?.email?.from;
  return from && nearestDomain(senderDomains, from);
}

async function loadCandidates(
  ctx: Ctx,
  db: Queryable,
  conditions: Conditions,
  members: Member[],
  intents: Intents,
): Promise<Candidate[]> {
  const channel = conditions.stream.step;
  const field = contactFieldOf(channel);
  const deliveries = members.map(({ delivery }) => delivery);
  const intentOf = ({ notificationId }: Delivery): Intent => present(intents.get(notificationId));
  // A request that is to be repeated keeps the version that it had.
  const versionIdOf = ({ delivery, row }: Member): number =>
    (row.repeatKey === null ? null : delivery.templateVersionId) ?? intentOf(delivery).versionId;
  const targets = deliveries.map((delivery) => {
    const { recipientId, deviceId, campaignId } = delivery;
    const { askedFor, options } = intentOf(delivery);
    const address = field && options?.address?.[field];
    return { recipientId, campaignId, askedFor, deviceId: deviceId || undefined, address };
  });
  const escalating = deliveries
    .filter((one) => one.escalationSeconds !== null)
    .map((one) => one.notificationId);
  const copies =
    field === "email" ? [...intents.values()].flatMap(({ options }) => copyAddresses(options?.email)) : [];
  const [people, failuresOf, versions, seen, copySuppressions] = await Promise.all([
    loadPeople(ctx, db, channel, targets),
    loadFailures(db, deliveries),
    loadVersions(ctx, db, members.map(versionIdOf)),
    seenAmong(db, escalating),
    readCopySuppressions(ctx, db, copies),
  ]);
  const seenIds = new Set(seen);
  return members.map((member, index) => {
    const { delivery, row } = member;
    const intent = intentOf(delivery);
    const version = present(versions.get(versionIdOf(member)));
    const person = people[index];
    const category = present(conditions.categories.find(({ key }) => key === version.categoryKey));
    const domain = senderDomainOf(conditions, intent, version, person);
    return {
      delivery,
      row,
      intent,
      version,
      person,
      copySuppressions,
      seen: seenIds.has(intent.id),
      failures: failuresOf(delivery),
      category,
      traffic: formatTraffic({ category: category.key, platform: person?.platform, domain }),
    };
  });
}

async function loadPart(
  ctx: Ctx,
  db: Queryable,
  opening: Opening,
  attachments: AttachmentRoom,
  members: Member[],
  light: Intents,
): Promise<Part> {
  const isHeavy = ({ delivery }: Member): boolean => light.get(delivery.notificationId)?.isHeavy === true;
  const { intents: heavy, postponed } = await loadHeavyIntents(ctx, db, members.filter(isHeavy), attachments);
  const intents = new Map([...light, ...heavy]);
  // The others have been postponed, or their person was erased between the readings.
  const whole = members.filter(({ delivery }) => intents.get(delivery.notificationId)?.isHeavy === false);
  if (whole.length === 0) return { batchId: 0, candidates: [], postponed, ...opening };
  const [batchId, candidates] = await Promise.all([
    nextBatchId(db),
    loadCandidates(ctx, db, opening.conditions, whole, intents),
  ]);
  return { batchId, candidates, postponed, ...opening };
}

function erasedAmong(newcomers: Newcomer[], found: { wanted: Newcomer }[]): Claim["erased"] {
  const existing = new Set(found.map(({ wanted }) => wanted));
  if (existing.size === newcomers.length) return new Map();
  const gone = newcomers.filter((one) => one.row.recipientIds && !existing.has(one));
  const byCampaign = groupBy(gone, ({ row }) => row.campaignId ?? 0);
  return new Map([...byCampaign].map(([id, people]) => [id, people.length]));
}

/** Reads consent, among the rest, as it is at this moment. */
export function loadClaim(
  ctx: Ctx,
  { stream, rows, undecided }: ClaimRequest,
  claimant: Claimant,
): Promise<Claim> {
  return ctx.db.transaction(
    async (db) => {
      const isFanOut = stream.step === "fan-out";
      const now = ctx.clock.now().getTime();
      const intentIds = rows.flatMap((row) => [...new Set(row.notificationIds)]);
      const [stored, intents, busy] = await Promise.all([
        storedMembers(db, rows),
        loadIntents(ctx, db, intentIds, { lightOnly: true }),
        isFanOut ? busySteps(db, stream.lane, now) : ([] as Step[]),
      ]);
      const versionIds = [...intents.values()].map((intent) => intent.versionId);
      const versions = await loadVersions(ctx, db, versionIds);
      const hasFlow = ({ intent }: Newcomer): boolean => {
        const { digest, escalation } = present(versions.get(intent.versionId));
        return isFanOut && (digest ?? escalation) !== undefined;
      };
      const everyone = newcomersIn(rows, intents, versions, claimant.settings);
      const plain = everyone.filter((one) => !hasFlow(one));
      const wantedChannels = isFanOut
        ? new Set(plain.flatMap(({ intent }) => intent.channels))
        : [channelOf(stream)];

      const parts: Part[] = [];
      let erased: Claim["erased"] = new Map();
      for (const channel of wantedChannels) {
        const newcomers = isFanOut ? plain.filter(({ intent }) => intent.channels.includes(channel)) : plain;
        const made = await newDeliveries(ctx, db, channel, newcomers);
        if (!isFanOut) erased = erasedAmong(newcomers, made);
        const fresh = made.map(({ delivery, wanted }) => ({ delivery, row: wanted.row }));
        const members = undecided ? stored : [...stored, ...fresh];
        // A new send does not pass those that wait.
        const opening = await claimant.open(channel, busy.includes(channel) ? 0 : members.length);
        const part = await loadPart(ctx, db, opening, claimant.attachmentsOf(channel), members, intents);
        if (undecided)
          part.postponed.push(...fresh.map((member) => ({ dueAt: member.row.dueAt.getTime(), ...member })));
        parts.push(part);
      }
      const idsOf = (some: Newcomer[]): number[] => (isFanOut ? some.map(({ intent }) => intent.id) : []);
      return {
        stream,
        rows,
        parts,
        erased,
        plainIds: idsOf(plain),
        flowIds: idsOf(everyone.filter(hasFlow)),
      };
    },
    { onlyReads: true },
  );
}
