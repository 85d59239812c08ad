import { type Channel, contactFieldOf, type Content } from "#server/channels/registry.ts";
import { type Intent, unexpired } from "../deliveries/intents.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { linksFor } from "#server/audience/consent/links.ts";
import type { Envelope, Message } from "#server/channels/adapter/adapter.ts";
import { setSpliced, splicedOf } from "#server/channels/messages/spliced.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import type { CompiledVersion, RecipientValues, Rendering } from "#server/content/definition/version.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { RenderJob } from "#server/content/rendering/worker-rendering.ts";
import { trackingOptions } from "#server/content/tracking/options.ts";
import { addTracking, linkAddresses, trackText } from "#server/content/tracking/rewrite.ts";
import { secretFreeAddresses } from "#server/content/tracking/secret-free.ts";
import type { Person } from "./people.ts";

/** What a delivery stores so that its exact body can be made again. */
export interface Personalisation {
  locale: string;
  variables: RecipientValues;
}

/** Undefined if the version has nothing for this channel. */
export function personalise(
  version: CompiledVersion,
  channel: Channel,
  person: Person,
  settings: Settings,
): Personalisation | undefined {
  const locale = version.chooseLocale(channel, person.locale, settings);
  if (locale === undefined) return undefined;
  const values: RecipientValues = {
    id: publicRecipientId(person),
    name: person.name,
    email: contactFieldOf(channel) === "email" ? person.address : person.email,
    locale: person.locale,
    timeZone: person.timeZone,
    attributes: person.attributes,
  };
  return { locale, variables: version.usedValues(channel, locale, values, settings) };
}

export interface Draft extends Personalisation {
  /** Any text will do in a rehearsal. */
  deliveryId: string;
  recipientId: number;
  channel: Channel;
  version: CompiledVersion;
  category: Category;
  intent: Pick<Intent, "data" | "options" | "hasSecrets">;
  /** Milliseconds since 1970. */
  now: number;
}

export type Composition = Pick<Message, "content" | "envelope"> | Exclude<Rendering, { content: unknown }>;

export interface ComposeOptions {
  /** Without these settings it is the body alone, which is safe to view. */
  tracking?: Settings["tracking"];
  /** Stands in for the version's own rendering. */
  render?: (job: RenderJob) => Rendering;
}

/** Renders one message. */
export function compose(ctx: Ctx, draft: Draft, { tracking, render }: ComposeOptions = {}): Composition {
  const { deliveryId, recipientId, channel, locale, version, category, intent } = draft;
  const now = new Date(draft.now);
  const links = linksFor(ctx, { recipientId, deliveryId });
  const digest = intent.options?.digest && unexpired(intent.options.digest, now);
  const scope = { recipient: draft.variables, data: digest?.items.at(-1) ?? intent.data, digest, links, now };
  const rendering = render
    ? render({ version, channel, locale, scope })
    : version.render(channel, locale, scope);
  if ("error" in rendering || channel !== "email") return rendering;

  const email = rendering.content as Content["email"];
  const given = intent.options?.email;
  const envelope: Envelope = { from: email.from, replyTo: email.replyTo, headers: undefined };
  if (given) Object.assign(envelope, given);
  if (category.kind === "marketing") {
    envelope.headers = {
      ...given?.headers,
      "List-Unsubscribe": `<${links.oneClick}>`,
      "List-Unsubscribe-Post": "List-Unsubscribe=One-Click",
    };
  }
  if (!tracking) return { content: email, envelope };
  const options = trackingOptions(tracking, draft);
  const only =
    intent.hasSecrets && options.clicks ? secretFreeAddresses(ctx, version, locale, scope) : undefined;
  const plan = { deliveryId, links, options, only };
  if (options.stopsEscalation) {
    email.text = trackText(ctx, email, plan);
    email.html = linkAddresses(ctx, email.html, plan);
  }
  setSpliced(email, "html", addTracking(ctx, splicedOf(email, "html"), plan));
  return { content: email, envelope };
}
