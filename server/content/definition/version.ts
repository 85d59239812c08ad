import type { Links } from "#server/audience/consent/links.ts";
import type { Channel, Content, Lane } from "#server/channels/registry.ts";
import type { DigestRule, Step } from "./timing.ts";
import { secretMask } from "#server/platform/text/mask.ts";

type Data = Record<string, unknown>;
type SecretVariables = string[] | "all";

/** What Liquid sees as `recipient`. */
export interface RecipientValues {
  id?: string;
  name?: string | null;
  email?: string | null;
  locale?: string | null;
  timeZone?: string | null;
  attributes?: Record<string, unknown>;
}

/** What Liquid sees as `digest`: the `data` of each send, oldest first. */
export interface Digest {
  count: number;
  items: Record<string, unknown>[];
}

/** Everything a rendering depends on. The same scope always gives the same content. */
export interface Scope {
  recipient: RecipientValues;
  data: Record<string, unknown>;
  /** Left out, the send stands alone: a digest of one. */
  digest?: Digest;
  links: Links;
  /** What "now" means in the template. */
  now: Date;
  /** Lowers the processor time that the whole message may take. */
  cpuLimitMs?: number;
}

/** `tooSlow` means that the processor time ran out, so a rendering with a higher `cpuLimitMs` might succeed. */
export type Rendering<C extends Channel = Channel> =
  { content: Content[C] } | { error: string; tooSlow?: true };

export interface WorkspaceDefaults {
  defaultLocale: string;
  timeZone: string;
}

/** One published version, parsed and ready. It never changes, so it is cached by its id. */
export interface CompiledVersion {
  id: number;
  templateId: number;
  templateKey: string;
  number: number;
  categoryKey: string;
  lane: Lane;
  /** Those with content in any locale. */
  channels: Channel[];
  expiresAfterSeconds?: number;
  digest?: DigestRule;
  escalation?: Step[];
  /** Top-level keys of `data` to encrypt and mask. */
  secretVariables: SecretVariables;
  /** The paths (`data.code`) that these channels always print without a default, and that `data` lacks. */
  missingData(data: Record<string, unknown>, channels: Channel[]): string[];
  /** The locale whose content this person gets on this channel, by the fallback chain. */
  chooseLocale(channel: Channel, wanted: string | null, workspace: WorkspaceDefaults): string | undefined;
  /**
   * The few of the person's values that this content uses, with the workspace's zone filled in where it is
   * needed. They are stored on the delivery, and `render` is only ever given these.
   */
  usedValues(
    channel: Channel,
    locale: string,
    person: RecipientValues,
    workspace: WorkspaceDefaults,
  ): RecipientValues;
  /** Synchronous, and never throws. */
  render: <C extends Channel>(channel: C, locale: string, scope: Scope) => Rendering<C>;
}

/** A message's shape, with Liquid in its fields. */
export type Sources = Partial<Content>;

/** What a version stores for sending: everything that does not depend on the recipient is already done. */
export interface Built {
  lane: Lane;
  defaultLocale?: string;
  expiresAfterSeconds?: number;
  secretVariables: SecretVariables;
  digest?: DigestRule;
  escalation?: Step[];
  /** Its text parts leave out what its HTML hides. Versions stored without this have theirs made again when loaded. */
  skipsHidden?: true;
  sources: Record<string, Sources>;
}

export const isSecret = (names: SecretVariables, name: string): boolean =>
  names === "all" || names.includes(name);

/** `visible` has a mask in place of each secret variable. `secrets` is undefined if there are none. */
export function splitSecrets(data: Data, names: SecretVariables): { visible: Data; secrets?: Data } {
  const hidden = Object.entries(data).filter(([name]) => isSecret(names, name));
  if (hidden.length === 0) return { visible: data };
  return {
    visible: { ...data, ...Object.fromEntries(hidden.map(([name]) => [name, secretMask])) },
    secrets: Object.fromEntries(hidden),
  };
}
