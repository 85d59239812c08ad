import type { DigestRule, Step } from "./timing.ts";
import type { Lane } from "#server/channels/messages/lanes.ts";
import type { Content } from "#server/channels/registry.ts";

/** A message's shape, with Liquid in its fields. */
export type Sources = Partial<Content>;

/** What a version stores for sending: everything that does not depend on the recipient is already done. */
export interface Built {
  lane: Lane;
  defaultLocale?: string;
  expiresAfterSeconds?: number;
  secretVariables: string[] | "all";
  digest?: DigestRule;
  escalation?: Step[];
  /** Its text parts leave out what its HTML hides. Versions stored without this have theirs made again when loaded. */
  skipsHidden?: true;
  sources: Record<string, Sources>;
}
