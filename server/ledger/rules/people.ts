import type { ChannelDefinition } from "#server/channels/messages/channel.ts";
import {
  type Channel,
  channelDefinitions,
  contactFieldOf,
  goesToDevices,
} from "#server/channels/registry.ts";
import { findLeavers } from "./leavers.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { empty, prepared, type Queryable, raw, sql, unseen } from "#server/platform/db/sql.ts";
import type { Preferences, SuppressionReason } from "#server/audience/consent/consent.ts";
import { readErasedRefusals } from "#server/audience/consent/erased-addresses.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import type { Slot } from "./frequency.ts";

export interface Target {
  recipientId: number;
  /** Push: which device. Left out, the newest. */
  deviceId?: number;
  /** Replaces the recipient's own address. */
  address?: string;
  /** The campaign that the message is part of. */
  campaignId?: number | null;
  /** The message answers a request of their own, as a sign-up's confirmation does. */
  askedFor?: boolean;
}

/** A recipient as they are at this moment, seen from one channel. */
export interface Person {
  id: number;
  externalId: string | null;
  name: string | null;
  email: string | null;
  locale: string | null;
  timeZone: string | null;
  attributes: Record<string, unknown>;
  preferences: Preferences | null;
  address: string | null;
  /** Push: the device's. */
  platform?: string | null;
  suppressions: SuppressionReason[] | null;
  /** Their email address or phone number has left all marketing. */
  addressOptedOut: boolean | null;
  /** They have left the list through which the target's campaign had them. */
  leftList?: true;
  /** As the target says. */
  askedFor?: true;
  slots: Slot[] | null;
  slotsVersion: number | null;
}

const addresses: Record<ChannelDefinition["address"], string> = {
  email: "coalesce(t.address, r.email)",
  phone: "coalesce(t.address, r.phone)",
  device: "device.token",
  recipient: "null::text",
};

/** A redirected send, for one, reaches an erased address without its having become a recipient's again. */
async function addErasedRefusals(ctx: Ctx, db: Queryable, people: Person[]): Promise<void> {
  const reached = people.flatMap(({ address }) => address ?? []);
  const refusals = await readErasedRefusals(ctx, db, reached);
  for (const person of people) {
    const refused = refusals.get(person.address ?? "");
    if (!refused) continue;
    person.addressOptedOut ||= refused.optedOut;
    person.suppressions = [...(person.suppressions ?? []), ...refused.suppressions];
  }
}

/** By campaign. */
async function leaversAmong(ctx: Ctx, db: Queryable, targets: Target[]): Promise<Map<number, Set<number>>> {
  const leavers = new Map<number, Set<number>>();
  for (const [campaignId, group] of groupBy(targets, (target) => target.campaignId)) {
    if (!campaignId) continue;
    const ids = group.map(({ recipientId }) => recipientId);
    leavers.set(campaignId, await findLeavers(ctx, db, campaignId, ids));
  }
  return leavers;
}

/** One entry for each target, in order: undefined if the recipient has been deleted. No channel means no address. */
export async function loadPeople(
  ctx: Ctx,
  db: Queryable,
  channel: Channel | null,
  targets: Target[],
): Promise<(Person | undefined)[]> {
  const kind = channel && channelDefinitions[channel].address;
  const address = raw(kind ? addresses[kind] : "null::text");
  const toDevices = kind === "device";
  // `offset 0` keeps each look-up an index probe, whatever the planner believes of these tables.
  // The usual values are left null, which costs nothing to read.
  const reading = db.query<Person & { position: number; anyErased: true | null }>(
    prepared(sql`
    select t.position, r.external_id, r.name, r.email, r.locale, r.time_zone, r.preferences, null as id,
      nullif(r.attributes, '{}') as attributes, ${address} as address, f.slots, f.version as slots_version, ${toDevices ? sql`device.platform,` : empty}
      (select array_agg(reason::text) from belfry.suppressions where address = ${address} and channel = ${channel})
        as suppressions,
      (select true from belfry.marketing_opt_outs where address = any(array[r.email, r.phone, t.address]) limit 1)
        as address_opted_out,
      (select true from belfry.erased_addresses limit 1) as any_erased
    from unnest(
      ${unseen(
        targets.map((target) => target.recipientId),
        "bigint[]",
      )},
      ${unseen(toDevices ? targets.map((target) => target.deviceId ?? null) : [], "bigint[]")},
      ${unseen(targets.some((target) => target.address) ? targets.map((target) => target.address ?? null) : [], "text[]")}
    ) with ordinality as t(recipient_id, device_id, address, position)
    join lateral (select * from belfry.recipients where id = t.recipient_id offset 0) r on true
    left join lateral (
      select slots, version from belfry.frequency_slots where recipient_id = r.id and channel = ${channel} offset 0
    ) f on true
    ${
      toDevices
        ? sql`left join lateral (
            select token, platform from belfry.devices
            where recipient_id = r.id and id = coalesce(t.device_id, id) order by id desc limit 1
          ) device on true`
        : empty
    }`),
  );
  const [rows, leavers] = await Promise.all([reading, leaversAmong(ctx, db, targets)]);
  if (rows[0]?.anyErased && channel && contactFieldOf(channel)) await addErasedRefusals(ctx, db, rows);
  const people = targets.map((): Person | undefined => undefined);
  for (const person of rows) {
    const { recipientId, campaignId, askedFor } = targets[person.position - 1] as Target;
    person.id = recipientId;
    person.attributes ??= {};
    if (kind === "recipient") person.address = publicRecipientId(person);
    if (campaignId && leavers.get(campaignId)?.has(person.id)) person.leftList = true;
    if (askedFor) person.askedFor = true;
    people[person.position - 1] = person;
  }
  return people;
}

/** These people as a send on this channel would find them: once each, or once for each of their devices. */
export async function loadAudience(
  ctx: Ctx,
  channel: Channel,
  ids: number[],
  campaignId?: number,
): Promise<Person[]> {
  const targets = goesToDevices(channel)
    ? await ctx.db.query<Target>(sql`
      select r.id as recipient_id, coalesce(d.id, 0) as device_id
      from unnest(${ids}::bigint[]) as r(id) left join belfry.devices d on d.recipient_id = r.id`)
    : ids.map((recipientId) => ({ recipientId }));
  const inCampaign = targets.map((target) => ({ campaignId, ...target }));
  return (await loadPeople(ctx, ctx.db, channel, inCampaign)).filter((person) => person !== undefined);
}
