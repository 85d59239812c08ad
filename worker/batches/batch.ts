import type { Channel } from "#server/channels/registry.ts";
import type { RenderJob } from "#server/content/rendering/worker-rendering.ts";
import type { Stream } from "#server/ledger/backlog/backlog.ts";
import type { Failures } from "#server/ledger/backlog/failures.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import type { ReservedRow } from "#server/ledger/backlog/reservations.ts";
import type { CopySuppressions } from "#server/ledger/deliveries/copies.ts";
import type { Intent } from "#server/ledger/deliveries/intents.ts";
import type { DeliveryReason } from "#server/ledger/deliveries/states.ts";
import type { Personalisation } from "#server/ledger/rules/compose.ts";
import type { Facts } from "#server/ledger/rules/evaluate.ts";
import type { Send } from "#server/ledger/rules/frequency.ts";
import type { WatchedProvider } from "#server/providers/health/health.ts";
import type { LostCopy, Message, Outcome } from "#server/channels/adapter/adapter.ts";
import type { Conditions } from "#server/providers/routing/conditions.ts";
import type { Fallback } from "#server/providers/routing/dispatcher.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";

export type SendingStream = Stream<Channel>;

export interface Capacity {
  /** Some provider works, though it may be at its rate. */
  isUp: boolean;
  /** In deliveries. */
  most: number;
  /** What a claim takes if it takes any: a whole request, for one. */
  least: number;
}

/** What one channel can take in a claim. */
export interface Opening {
  conditions: Conditions;
  /** Set where each kind of traffic waits apart. */
  queues: string[] | undefined;
  /** The most deliveries to send. */
  room: number;
  capacity: Capacity;
}

/** A delivery with everything that decides it, as it is at this moment. */
export interface Candidate extends Facts {
  delivery: Delivery;
  /** Where it waited. */
  row: ReservedRow;
  intent: Intent;
  failures: readonly Failures[];
  /** What its cc and bcc addresses are checked against. */
  copySuppressions: CopySuppressions;
  /** What decides which providers may take it: see `formatTraffic`. */
  traffic: string;
}

/** A delivery that goes back to the backlog without having been looked at. */
export interface Postponed extends Pick<Candidate, "delivery" | "row"> {
  dueAt: number;
}

/** One channel's part of a claim. */
export interface Part extends Opening {
  batchId: number;
  candidates: Candidate[];
  postponed: Postponed[];
}

/** Reserved rows of the backlog, and what is known of their members. */
export interface Claim {
  stream: Stream;
  rows: ReservedRow[];
  parts: Part[];
  /** New intents: those whose deliveries are in `parts`, and those that have a digest or an escalation. */
  plainIds: number[];
  flowIds: number[];
  /** By campaign: how many of its people turned out to have been erased. */
  erased: Map<number, number>;
}

/** A delivery that is rendered, and has a provider. */
export interface Ready extends Personalisation, Member {
  candidate: Candidate;
  /** What "now" meant in the template. */
  renderedAt: number;
}

/** A delivery that could go now, if it were rendered. */
export interface Slow {
  candidate: Candidate;
  /** Left out for one that only has to stay with the others of its request. */
  wanted?: { key: string; job: RenderJob };
}

export interface Ending {
  candidate: Candidate;
  transition: "suppress" | "cancel" | "failUnsent" | "abandon";
  reason: DeliveryReason | null;
  detail?: string;
}

/** What becomes of each candidate of a part. */
export interface Plan {
  part: Part;
  requests: Request<Ready>[];
  ended: Ending[];
  /** A rule holds them. */
  deferred: { candidate: Candidate; reason: DeliveryReason; until: number }[];
  /** Fit to send, but no provider can take them now. */
  waiting: { candidate: Candidate; retryAt?: number }[];
  slow: Slow[];
  /** The part's providers, with what its requests have spent. */
  usable: WatchedProvider[];
}

export interface Member {
  delivery: Delivery;
  message: Message;
  failures: readonly Failures[];
  fallback: Fallback;
  /** The cc and bcc addresses that were left out as suppressed. */
  droppedCopies?: LostCopy[];
}

/** One call to a provider. */
export interface Request<M extends Member = Member> {
  provider: WatchedProvider;
  members: M[];
  /** Its idempotency key, where the provider deduplicates. */
  key?: string;
  /** An earlier call under this key is in doubt, so these members stay together. */
  repeat?: boolean;
  /** It tries an open breaker, and so costs no attempt. */
  probe?: boolean;
}

/** Deliveries that one worker has claimed. Its row in the backlog outlives the worker. */
export interface Batch {
  id: number;
  stream: SendingStream;
  settings: Settings;
  allowTo: AllowList | undefined;
  requests: Request[];
  /** Held in memory until the whole batch is recorded. */
  attachedBytes: number;
}

export interface Answer {
  request: Request;
  /** One for each member. Undefined if the call was never made. */
  outcomes?: Outcome[];
  announcedRate?: number;
  startedAt: number;
  endedAt: number;
}

/** `flatMap` takes several times as long. */
export function membersIn<M extends Member>(requests: Request<M>[]): M[] {
  const all: M[] = [];
  for (const { members } of requests) for (const member of members) all.push(member);
  return all;
}

export function sizeOf(requests: Request[]): number {
  return requests.reduce((sum, { members }) => sum + members.length, 0);
}

export function sendOf({ delivery, category }: Candidate, now: number): Send {
  const { notificationId, lane, channel } = delivery;
  return { notificationId, lane, channel, now, marketing: category.kind === "marketing" };
}
