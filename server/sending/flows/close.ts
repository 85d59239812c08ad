import { loadPeople, type Person } from "#server/ledger/rules/people.ts";
import { personalise } from "#server/ledger/rules/compose.ts";
import { failIntents } from "#server/ledger/deliveries/intents.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Timer } from "#server/platform/runtime/timer.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { errorDetail } from "#server/channels/adapter/outcomes.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { renderQuickly } from "#server/content/rendering/worker-rendering.ts";
import { type NewDigest, storeDigests } from "./digests.ts";
import { digestTask } from "./gather.ts";
import { maxDigestItems } from "#server/content/definition/timing.ts";
import { dispatchSends, lockSends, type Send } from "./sends.ts";

type Sends = [Send, ...Send[]];

/** A message is also full once its items' data is this long. */
const maxDigestSize = 512 * 1024;
/** For the trial rendering, which does not know where the message will go. */
const anyAddress = "someone@example.com";
const anyLinks = { unsubscribe: "https://example.com", preferences: "https://example.com" };

/** Removes one message's worth of items from each window, and the windows that are then empty. */
async function takeItems(tx: Queryable, windowIds: number[]): Promise<Map<number, number>> {
  const items = await tx.query<{ notificationId: number; windowId: number }>(sql`
    delete from belfry.digest_items where notification_id = any(array(
      select notification_id from unnest(${windowIds}::bigint[]) as w(id), lateral (
        select notification_id, sum(size) over (order by notification_id) - size as size_before
        from belfry.digest_items where window_id = w.id order by notification_id limit ${maxDigestItems}
      ) i where size_before < ${maxDigestSize}))
    returning notification_id, window_id`);
  await tx.query(sql`
    delete from belfry.digest_windows w where id = any(${windowIds}::bigint[])
      and not exists (select from belfry.digest_items where window_id = w.id offset 0)`);
  return new Map(items.map((item) => [item.notificationId, item.windowId]));
}

function renders(sends: Sends, person: Person, settings: Settings, now: Date): boolean {
  const [{ version, channels }] = sends;
  const items = sends.map((send) => send.data);
  const scope = { data: items.at(-1) ?? {}, digest: { count: items.length, items }, links: anyLinks, now };
  return channels.every((channel) => {
    const personal = personalise(version, channel, { ...person, address: anyAddress }, settings);
    if (!personal) return true;
    const { locale, variables: recipient } = personal;
    const rendering = renderQuickly({ version, channel, locale, scope: { ...scope, recipient } });
    // This is inside a transaction, so a slow one gets the benefit of the doubt.
    return "content" in rendering || rendering.tooSlow;
  });
}

/** The sends that can share a message. One that is bound to fail is left out, so that it fails alone. */
function mergeable(sends: Sends, person: Person | undefined, settings: Settings, now: Date): Send[] {
  const [first, ...rest] = sends.filter(
    ({ version, secretsGone, expiresAt }) =>
      version.digest && !secretsGone && !(expiresAt && expiresAt <= now),
  );
  if (!first) return [];
  const fit: Sends = [first, ...rest];
  if (!person || renders(fit, person, settings, now)) return fit;
  const sound = fit.filter((send) => renders([send], person, settings, now));
  // If none renders, the fault is the template's or the person's, and one replay should mend it.
  return sound.length > 0 ? sound : fit;
}

function digestOf(items: Send[]): NewDigest {
  const last = items.at(-1) as Send;
  const deadline = Math.max(...items.map(({ expiresAt }) => expiresAt?.getTime() ?? Infinity));
  return {
    ...last,
    items,
    since: new Date(Math.min(...items.map(({ readyAt }) => readyAt))),
    // Neither one send's key nor its deadline may stop the others.
    cancelKey: items.every(({ cancelKey }) => cancelKey === last.cancelKey) ? last.cancelKey : null,
    expiresAt: deadline === Infinity ? null : new Date(deadline),
  };
}

async function closeWindows(ctx: Ctx, tx: Queryable, windowIds: number[]): Promise<void> {
  const now = ctx.clock.now();
  const windowOf = await takeItems(tx, windowIds);
  const sends = await lockSends(ctx, tx, [...windowOf.keys()]);
  const windows = [...groupBy(sends, (send) => windowOf.get(send.id)).values()];
  const settings = await readSettings(tx);
  const targets = windows.map(([{ recipientId }]) => ({ recipientId }));
  const people = await loadPeople(ctx, tx, null, targets);
  const groups = windows
    .map((own, index) => mergeable(own, people[index], settings, now))
    .filter((group) => group.length > 0);
  const digestIds = await storeDigests(ctx, tx, groups.map(digestOf));

  const digestIdOf = new Map(groups.flatMap((group, index) => group.map(({ id }) => [id, digestIds[index]])));
  const ids = sends.map(({ id }) => id);
  const alone = ids.filter((id) => !digestIdOf.has(id));
  // The wait was deliberate, so one that goes alone after all is due from now.
  await tx.query(sql`
    update belfry.notifications n set digest_id = m.digest_id,
      state = case when m.digest_id is null then state else 'dispatched' end,
      send_at = case when m.digest_id is null then ${now} else send_at end
    from unnest(${ids}::bigint[], ${ids.map((id) => digestIdOf.get(id) ?? null)}::bigint[]) as m(id, digest_id)
    where n.id = m.id and n.id = any(${ids}::bigint[])`);
  await dispatchSends(ctx, tx, await lockSends(ctx, tx, [...digestIds, ...alone]));
}

/** Turns each window whose time is up into a digest. One commit takes its sends and makes their message. */
export const digestTimer: Timer = {
  task: digestTask,
  waiting: sql`select id, closes_at as due_at from belfry.digest_windows`,
  batchSize: 50,
  fire: closeWindows,
  giveUp: (ctx, windowId, error) =>
    ctx.db.transaction(async (tx) => {
      const ids = [...(await takeItems(tx, [windowId])).keys()];
      await failIntents(tx, ids, `Belfry could not make its digest: ${errorDetail(error)}`);
    }),
};
