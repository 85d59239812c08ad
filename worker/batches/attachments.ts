import { type Intent, intentsWithin, loadIntents } from "#server/ledger/deliveries/intents.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import type { Candidate, Postponed } from "./batch.ts";

// Attachments and large data are counted before they are loaded, since one claim's could fill the memory.

/** Each stream of a worker has one. */
export interface AttachmentRoom {
  /** Of base64. The send that passes it still goes. */
  bytes: number;
  /** When some of those that have stepped aside return. Until then later ones queue behind them, or they would starve. */
  closedUntil: number;
  /** The end of their line. */
  lastTurn: { at: number; size: number };
}

export function createAttachmentRoom(): AttachmentRoom {
  return { bytes: 32_000_000, closedUntil: 0, lastTurn: { at: 0, size: 0 } };
}

const turnMs = 250;
const turnSize = 200;
const longestLineMs = 30_000;

/** When `count` more deliveries are to return. A few return in each turn, so a long line costs what a short one does. */
export function joinLine(room: AttachmentRoom, count: number): number {
  const { at, size } = room.lastTurn;
  const next = Math.min(size < turnSize ? at : at + turnMs, room.closedUntil + longestLineMs);
  const turn = Math.max(next, room.closedUntil);
  room.lastTurn = { at: turn, size: count + (turn === at ? size : 0) };
  return turn;
}

export function attachedBytes({ options }: Intent): number {
  return options?.email?.attachments?.reduce((sum, { content }) => sum + content.length, 0) ?? 0;
}

/** Loads the intents of those deliveries that fit in `room`. The rest step aside, and so hold up no other send. */
export async function loadHeavyIntents(
  ctx: Ctx,
  db: Queryable,
  heavy: Pick<Candidate, "delivery" | "row">[],
  room: AttachmentRoom,
): Promise<{ intents: Map<number, Intent>; postponed: Postponed[] }> {
  if (heavy.length === 0) return { intents: new Map(), postponed: [] };
  // The oldest get the room.
  const ids = [...new Set(heavy.map(({ delivery }) => delivery.notificationId))].toSorted((a, b) => a - b);
  const now = ctx.clock.now().getTime();
  // A longer wait than one turn is left from before the clock was set back.
  if (room.closedUntil > now + turnMs) Object.assign(room, { closedUntil: 0, lastTurn: { at: 0, size: 0 } });
  const isOpen = now >= room.closedUntil;
  const fitting = new Set(isOpen ? await intentsWithin(db, ids, room.bytes) : []);
  // A request that is to be repeated stays whole. One with attachments has a single member.
  for (const { delivery, row } of heavy) {
    if (row.repeatKey !== null && row.notificationIds.length > 1) fitting.add(delivery.notificationId);
  }
  const intents = await loadIntents(ctx, db, [...fitting]);
  const aside = heavy.filter(({ delivery }) => !fitting.has(delivery.notificationId));
  if (aside.length === 0) return { intents, postponed: [] };
  // Turns keep to one beat, so that each finds the room open.
  if (isOpen) room.closedUntil = now - (now % turnMs) + turnMs;
  const dueAt = joinLine(room, aside.length);
  return { intents, postponed: aside.map(({ delivery, row }) => ({ delivery, row, dueAt })) };
}
