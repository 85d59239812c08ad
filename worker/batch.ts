import type { Stream } from "#server/ledger/backlog/backlog.ts";
import type { Failures } from "#server/ledger/backlog/failures.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import type { WatchedProvider } from "#server/providers/health/health.ts";
import type { Channel } from "#server/channels/registry.ts";
import type { LostCopy, Message, Outcome } from "#server/channels/adapter/adapter.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";

export type SendingStream = Stream<Channel>;

export type Fallback = "none" | "tried" | "untried";

export interface Member {
  delivery: Delivery;
  message: Message;
  failures: readonly Failures[];
  /** The other providers that may take it: none, only those that are down or have failed it, or one worth trying. */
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
