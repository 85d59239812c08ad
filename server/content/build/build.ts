import { LiquidError } from "liquidjs";
import { criticalDigestMessage } from "./flow-checks.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import type { CategoryKind } from "#server/channels/messages/category.ts";
import {
  type Channel,
  channelDefinitions,
  channels,
  type Content,
  type Lane,
} from "#server/channels/registry.ts";
import type { Built, Sources } from "../definition/version.ts";
import type { Brand, Definition, EmailDefinition } from "../definition/definition.ts";
import { Budget, type Step } from "../links/budget.ts";
import { parseLiquid, reasonOf } from "../liquid/engine.ts";
import { usesOfChannel } from "./message.ts";
import { mayHideText } from "./stored-text-parts.ts";
import type { EmailSetting } from "./email.ts";
import type { AnyContent } from "#server/channels/messages/channel.ts";

const laneOfKind: Record<CategoryKind, Lane> = {
  required: "critical",
  ordinary: "standard",
  marketing: "promotional",
};

/** Leaves out the optional fields that are blank. */
function buildAsWritten(channel: Channel, written: AnyContent): AnyContent {
  const { fields } = channelDefinitions[channel];
  return Object.fromEntries(
    Object.entries(written).filter(([name, text]) => !fields[name]?.optional || text?.trim()),
  );
}

async function buildCheckedEmail(email: EmailDefinition, setting: EmailSetting): Promise<Content["email"]> {
  // Loading is no part of any step, so it is all done before the first.
  const layouts = email.html === undefined ? import("#emails/render.tsx") : undefined;
  const [{ buildEmail }, { UnsafeHtml }] = await Promise.all([
    import("./email.ts"),
    import("./html.ts"),
    layouts,
  ]);
  const field = `content.${setting.locale}.email`;
  const built = await buildEmail(email, setting).catch((error: unknown) => {
    if (error instanceof RangeError) throw invalidField(field, "Its markup is nested too deeply.");
    throw error instanceof UnsafeHtml ? invalidField(field, error.message) : error;
  });
  for (const [part, advice] of [
    ["html", "Keep each tag and its end tag at the same level of the Markdown."],
    ["text", "A text part cannot be made from this body: write one in `text`."],
  ] as const) {
    try {
      setting.step(() => parseLiquid(built[part]));
    } catch (error) {
      if (!LiquidError.is(error)) throw error;
      throw invalidField(field, `${advice} (${reasonOf(error)})`);
    }
  }
  return built;
}

/** Each process reads all of a version's Liquid when it first accepts a send of it, and nothing else runs meanwhile. */
function requireQuickToRead(sources: Built["sources"]): void {
  const budget = new Budget();
  try {
    budget.interruptible(() => channels.flatMap((channel) => usesOfChannel(sources, channel)));
  } catch (error) {
    throw budget.ranOut
      ? invalidField("content", "Its Liquid takes too long to read. Make it smaller or simpler.")
      : error;
  }
}

/** Does everything that does not depend on the recipient. The definition's Liquid must already be checked. */
export async function build(
  definition: Definition,
  brand: Brand,
  kind: CategoryKind,
  step: Step,
): Promise<Built> {
  const lane = definition.lane ?? laneOfKind[kind];
  if (definition.digest && lane === "critical") throw invalidField("digest", criticalDigestMessage);
  const sources: Record<string, Sources> = {};
  for (const [locale, written] of Object.entries(definition.content)) {
    const setting = { step, brand, locale, isMarketing: kind === "marketing" };
    const messages: Partial<Record<Channel, AnyContent>> = {};
    for (const channel of channels) {
      if (channel === "email")
        messages.email = written.email && (await buildCheckedEmail(written.email, setting));
      else messages[channel] = written[channel] && buildAsWritten(channel, written[channel]);
    }
    sources[locale] = messages as Sources;
  }
  step(() => requireQuickToRead(sources));
  const built: Built = {
    lane,
    defaultLocale: definition.defaultLocale,
    expiresAfterSeconds: definition.expiresAfterSeconds,
    secretVariables: definition.secretVariables ?? (definition.category === "security" ? "all" : []),
    digest: definition.digest,
    escalation: definition.escalation?.length ? definition.escalation : undefined,
    skipsHidden: Object.values(definition.content).some(({ email }) => mayHideText(email)) || undefined,
    sources,
  };
  // As it will be read back, so that a preview and a comparison see what a worker will.
  return JSON.parse(JSON.stringify(built)) as Built;
}
