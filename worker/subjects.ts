import { keysOf, type TakenRow } from "#server/ledger/backlog/backlog.ts";
import { loadPeople, type Person } from "#server/ledger/rules/candidates.ts";
import { copyAddresses, readCopySuppressions } from "#server/ledger/deliveries/copies.ts";
import { type Failures, loadFailures } from "#server/ledger/backlog/failures.ts";
import { type Intent, loadIntents } from "#server/ledger/deliveries/intents.ts";
import { type Delivery, loadDeliveries } from "#server/ledger/backlog/load.ts";
import { seenAmong } from "#server/sending/flows/escalation.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import { nearestDomain, type SenderDomains } from "#server/providers/accounts/sender-domains.ts";
import { formatTraffic } from "#server/providers/accounts/traffic.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { builtOf, loadVersion } from "#server/content/rendering/compiled.ts";
import type { CompiledVersion } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import { type AttachmentRoom, loadHeavyIntents } from "./attachments.ts";
import type { Scene } from "./scene.ts";

/** A delivery with everything that decides it, as it is at this moment. */
export interface Subject {
  delivery: Delivery;
  /** Where it waited. */
  row: TakenRow;
  intent: Intent;
  failures: readonly Failures[];
  person: Person | undefined;
  version: CompiledVersion;
  category: Category;
  /** Of its sender, where that decides which provider goes first. */
  domain: string | undefined;
}

export function trafficOf({ category, person, domain }: Subject): string {
  return formatTraffic({ category: category.key, platform: person?.platform, domain });
}

/** An email with no sender of its own takes its provider's, so any provider will do. */
function noteDomains(subjects: Subject[], domains: SenderDomains, settings: Settings): void {
  const senderOf = ({ intent, version, person }: Subject): string | undefined =>
    intent.options?.email?.from ??
    builtOf(version).sources[version.chooseLocale("email", person?.locale ?? null, settings) ?? ""]?.email
      ?.from;
  for (const [from, group] of groupBy(subjects, senderOf)) {
    const domain = from && nearestDomain(domains, from);
    for (const subject of group) subject.domain = domain;
  }
}

function present<Value>(value: Value | undefined): Value {
  if (value === undefined) throw new Error("A delivery refers to something that is gone.");
  return value;
}

function redirection(intent: Intent, channel: Channel): string | undefined {
  if (channel === "email") return intent.options?.address?.email;
  return channel === "sms" ? intent.options?.address?.phone : undefined;
}

export async function loadSubjects(
  { ctx, stream: { step: channel }, categories, settings, senderDomains }: Scene,
  tx: Queryable,
  rows: TakenRow[],
  roomForAttachments: AttachmentRoom,
): Promise<Subject[]> {
  // A delivery that was settled and then replayed can be in two rows.
  const rowOf = new Map(rows.flatMap((row) => keysOf(row).map((key) => [key.id, { key, row }])));
  const keys = [...rowOf.values()].map(({ key }) => key);
  const [loaded, intents] = await Promise.all([
    loadDeliveries(tx, keys),
    loadIntents(
      ctx,
      tx,
      keys.map((key) => key.notificationId),
      { lightOnly: true },
    ),
  ]);
  const heavy = loaded
    .filter((delivery) => !intents.has(delivery.notificationId))
    .map((delivery) => ({ delivery, row: present(rowOf.get(delivery.id)).row }));
  if (heavy.length > 0) await loadHeavyIntents(ctx, tx, intents, heavy, roomForAttachments);
  // The others have stepped aside, or their person was erased between the readings.
  const deliveries = loaded.filter((delivery) => intents.has(delivery.notificationId));
  const escalating = deliveries.filter((delivery) => delivery.escalationSeconds !== null);
  for (const id of await seenAmong(
    tx,
    escalating.map((delivery) => delivery.notificationId),
  ))
    present(intents.get(id)).seen = true;
  if (channel === "email") {
    const copied = [...intents.values()].filter((intent) => intent.options?.email);
    const addresses = copied.flatMap((intent) => copyAddresses(intent.options?.email));
    const suppressions = await readCopySuppressions(ctx, tx, addresses);
    for (const intent of copied) intent.copySuppressions = suppressions;
  }
  const failuresOf = await loadFailures(tx, deliveries);
  const versions = new Map<number, CompiledVersion>();

  const subjects: Omit<Subject, "person">[] = [];
  for (const delivery of deliveries) {
    const intent = present(intents.get(delivery.notificationId));
    const { row } = present(rowOf.get(delivery.id));
    const versionId = (row.repeatKey === null ? null : delivery.templateVersionId) ?? intent.versionId;
    if (!versions.has(versionId)) versions.set(versionId, await loadVersion(ctx, tx, versionId));
    const version = present(versions.get(versionId));
    subjects.push({
      delivery,
      row,
      intent,
      failures: failuresOf(delivery),
      version,
      domain: undefined,
      category: present(categories.find(({ key }) => key === version.categoryKey)),
    });
  }
  const people = await loadPeople(
    ctx,
    tx,
    channel,
    subjects.map(({ delivery: { recipientId, deviceId, campaignId }, intent }) => ({
      recipientId,
      campaignId,
      askedFor: intent.askedFor,
      deviceId: deviceId || undefined,
      address: redirection(intent, channel),
    })),
  );
  const whole = subjects.map((subject, index) => Object.assign(subject, { person: people[index] }));
  if (senderDomains) noteDomains(whole, senderDomains, settings);
  return whole;
}
