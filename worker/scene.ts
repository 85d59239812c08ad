import type { WatchedProvider } from "#server/providers/health/health.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { SenderDomains } from "#server/providers/accounts/sender-domains.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { AllowList } from "#server/providers/staging/allow-list.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { SendingStream } from "./batch.ts";
import type { Dispatcher } from "./dispatcher.ts";

/** What holds for a whole claim. */
export interface Scene {
  ctx: Ctx;
  stream: SendingStream;
  settings: Settings;
  categories: Category[];
  /** The channel's providers, and those of them that are not paused. */
  providers: WatchedProvider[];
  usable: WatchedProvider[];
  /** Set where an email's sender decides which of them goes first. */
  senderDomains: SenderDomains | undefined;
  allowTo: AllowList | undefined;
  /** Takes what BELFRY_ALLOW_TO keeps in. Undefined without that list, and while the lane is paused. */
  sandbox: WatchedProvider | undefined;
  dispatcher: Dispatcher;
  /** The most deliveries to send. */
  room: number;
  now: number;
}
