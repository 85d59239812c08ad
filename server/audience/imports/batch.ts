import { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { NewSuppression } from "../consent/consent.ts";
import { leaveMarketing } from "../consent/leave.ts";
import { suppress } from "../consent/suppressions.ts";
import { requireList } from "../recipients/lists.ts";
import type { Change, Saved } from "../people/matching.ts";
import {
  addNewMembers,
  type MembershipState,
  moveMembers,
  withTwinWhoLeft,
} from "../recipients/memberships.ts";
import { saveRecipients } from "../recipients/save.ts";
import { type Entry, type Rejection, rejectUnsaved } from "./columns/entries.ts";
import { type Seen, storeSeen } from "./seen.ts";
import { graver, suppressionReasons } from "./columns/status.ts";
import type { ImportRow } from "./store.ts";
import type { Status } from "./files/vocabulary.ts";
import type { List as ListRow } from "#server/platform/generated/client.ts";

export interface Batch {
  entries: Entry[];
  rejections: Rejection[];
  /** The import's `lastRow` before and after it. */
  afterRow: number;
  lastRow: number;
  progress: number;
}

type Arrival = Saved & Pick<Entry, "status" | "leftMarketing">;

const idsOf = (arrivals: Arrival[]): number[] => [...new Set(arrivals.map(({ person }) => person.id))];

/** A bounce or a complaint is about the email address, if there is one. A block is on every address. */
function suppressionsFor(
  { email, phone }: Pick<Change, "email" | "phone">,
  status: Status,
): NewSuppression[] {
  const reason = suppressionReasons[status];
  if (!reason) return [];
  const onEmail: NewSuppression[] = email ? [{ channel: "email", address: email, reason }] : [];
  const onPhone: NewSuppression[] = phone ? [{ channel: "sms", address: phone, reason }] : [];
  if (status === "sms_stop") return onPhone;
  return status === "suppressed" ? [...onEmail, ...onPhone] : email ? onEmail : onPhone;
}

/** Nobody who is on the list changes state, except to leave it. */
async function joinList(ctx: ActorCtx, tx: Queryable, list: ListRow, arrivals: Arrival[]): Promise<void> {
  const statusOf = new Map<number, Status>();
  for (const { person, status } of arrivals) {
    statusOf.set(person.id, graver(statusOf.get(person.id) ?? status, status));
  }
  const isNew = new Set(idsOf(arrivals.filter(({ created }) => created)));
  // A new person with no id of their own has an address that nobody else has.
  const mayHaveTwin = arrivals.filter(({ person, created }) => !created || person.externalId !== null);
  const twinLeft = new Set(await withTwinWhoLeft(tx, list.id, idsOf(mayHaveTwin)));

  const joining: Record<MembershipState, number[]> = { subscribed: [], pending: [], unsubscribed: [] };
  for (const [id, status] of statusOf) {
    if (status !== "subscribed" && status !== "pending") joining.unsubscribed.push(id);
    else if (!twinLeft.has(id)) joining[status].push(id);
  }
  for (const to of ["subscribed", "pending", "unsubscribed"] as const) {
    const from: MembershipState[] = to === "unsubscribed" ? ["pending", "subscribed"] : [];
    const move = { list, to, from, source: "import" as const };
    await addNewMembers(ctx, tx, { ...move, recipientIds: joining[to].filter((id) => isNew.has(id)) });
    await moveMembers(ctx, tx, { ...move, recipientIds: joining[to].filter((id) => !isNew.has(id)) });
  }
}

/** Blocks the addresses of a file of suppressions, which adds no recipient. */
async function suppressAddresses(
  ctx: ActorCtx,
  tx: Queryable,
  job: ImportRow,
  entries: Entry[],
): Promise<{ created: number; updated: number }> {
  const addresses = new Set(entries.map(({ change }) => change.email ?? change.phone));
  const all = entries.flatMap(({ change, status }) => suppressionsFor(change, status));
  const created = Math.min(await suppress(ctx, tx, all, "import"), addresses.size);
  if (created === addresses.size) return { created, updated: 0 };
  // Those that an earlier batch blocked are duplicates, and were not in Belfry before.
  const { ours } = await tx.one<{ ours: number }>(sql`
    select count(distinct address) as ours from belfry.suppressions
    where address = any(${[...addresses]}::text[]) and source = 'import' and created_at > ${job.createdAt}`);
  return { created, updated: addresses.size - Math.max(created, ours) };
}

/** Saves a batch and adds to the import's counts. Returns the people who are in no earlier batch. */
async function importEntries(
  ctx: ActorCtx,
  tx: Queryable,
  job: ImportRow,
  batch: Batch,
  seen: Seen,
): Promise<number[]> {
  const { options } = job;
  const isBareAddress = ({ status, change }: Entry): boolean =>
    options.status === "suppressed" && suppressionsFor(change, status).length > 0;
  const addresses = batch.entries.filter((entry) => isBareAddress(entry));
  const people = batch.entries.filter((entry) => !isBareAddress(entry));

  const by = { source: "import", name: job.actor.name } as const;
  const changes = people.map(({ change }) => ({ by, ...change }));
  const saved = await saveRecipients(ctx, tx, changes);
  const arrivals: Arrival[] = [];
  const rejections = [...batch.rejections];
  const suppressions: NewSuppression[] = [];
  for (const [index, entry] of people.entries()) {
    const { status, leftMarketing, change } = entry;
    const result = saved[index] as Saved | BelfryError;
    if (result instanceof BelfryError) {
      rejections.push(rejectUnsaved(entry, result));
      continue;
    }
    arrivals.push({ person: result.person, created: result.created, status, leftMarketing });
    suppressions.push(...suppressionsFor(change.email || change.phone ? change : result.person, status));
  }

  if (options.list) await joinList(ctx, tx, await requireList(tx, options.list), arrivals);
  const peopleWho = (test: (arrival: Arrival) => unknown): number[] => idsOf(arrivals.filter(test));
  const leavers = peopleWho(({ leftMarketing }) => leftMarketing);
  await leaveMarketing(ctx, tx, leavers, "import");
  await suppress(ctx, tx, suppressions, "import");
  const blocked = await suppressAddresses(ctx, tx, job, addresses);

  const met = peopleWho(({ person }) => !seen.has(person.id));
  const created = arrivals.filter((arrival) => arrival.created).length;
  const distinctAddresses = blocked.created + blocked.updated;
  const unsubscribed = peopleWho(({ status }) => status === "unsubscribed" || status === "left_list");
  const suppressed = peopleWho(({ status }) => suppressionReasons[status]);
  if (rejections.length > 0) {
    await tx.query(sql`
      insert into belfry.import_rejections
      select ${job.id}, r.* from json_to_recordset(${JSON.stringify(rejections)})
        as r ("row" int, fault text, cells json, about text[])`);
  }
  await tx.query(sql`
    update belfry.imports set last_row = ${batch.lastRow}, progress = ${batch.progress},
      created = created + ${created + blocked.created},
      updated = updated + ${met.length - created + blocked.updated},
      duplicates = duplicates + ${arrivals.length - met.length + addresses.length - distinctAddresses},
      rejected = rejected + ${rejections.length},
      unsubscribed = unsubscribed + ${unsubscribed.length},
      suppressed = suppressed + ${suppressed.length + distinctAddresses}
    where id = ${job.id}`);
  return met;
}

/** Commits a batch together with the import's place. Returns false if it was cancelled, or another run got ahead. */
export async function commitBatch(ctx: ActorCtx, job: ImportRow, batch: Batch, seen: Seen): Promise<boolean> {
  const committed = await ctx.db.transaction(async (tx) => {
    // Imports take turns, so that two files with one new address make one person.
    await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.imports'))`);
    const ours = await tx.query(sql`
      select from belfry.imports where id = ${job.id} and state = 'running' and last_row = ${batch.afterRow}
      for no key update`);
    if (ours.length === 0) return undefined;

    const met = await importEntries(ctx, tx, job, batch, seen);
    await storeSeen(tx, job.id, batch.lastRow, met);
    return met;
  });
  seen.add(committed ?? []);
  return committed !== undefined;
}
