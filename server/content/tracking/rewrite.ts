import { randomUUID } from "node:crypto";
import { decodeHTML, decodeHTMLAttribute, escapeUTF8 } from "entities";
import { LRUCache } from "lru-cache";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import type { Links } from "#server/audience/consent/links.ts";
import { oncePerConstant, Spliced, type Stretch } from "#server/channels/messages/spliced.ts";
import type { Content } from "#server/channels/registry.ts";
import { anchorStart, cutForTracking, lastButOneEndTag } from "./cuts.ts";
import type { TrackingOptions } from "./options.ts";
import { deliveryToken, destinationToken } from "./tokens.ts";

const anchor = new RegExp(`${anchorStart}>`, "gi");
const attribute = /([^\s=<>"'/]+)(?:\s*=\s*(?:"([^"]*)"|'([^']*)'|([^\s>]*)))?/g;

const utmTags = ["source", "medium", "campaign", "content", "term"] as const;

/** Mail gateways cut longer addresses, and ours is a third longer than the destination. */
const longestTrackedUrl = 1400;

/** A link's tag around its `href`. `token` is missing when the click cannot be counted. */
interface Link {
  before: string;
  after: string;
  href: string;
  url: string;
  token?: string;
  /** It is marked `data-no-track`. */
  isExempt: boolean;
}

/** Adds the tags that the author has not set, and leaves the rest of the address as it was. */
function withUtm(url: URL, utm: TrackingOptions["utm"] = {}): string {
  const tags = utmTags.flatMap((name) => {
    const value = utm[name];
    return value && !url.searchParams.has(`utm_${name}`) ? `utm_${name}=${encodeURIComponent(value)}` : [];
  });
  if (tags.length > 0) url.search = [url.search, ...tags].filter(Boolean).join("&");
  return url.href;
}

function readLink(ctx: Ctx, tag: string, utm: TrackingOptions["utm"]): Link | false {
  const attributes = [...tag.matchAll(attribute)];
  const named = (name: string): RegExpExecArray | undefined =>
    attributes.find((found) => found[1]?.toLowerCase() === name);
  const found = named("href");
  if (!found) return false;

  const href = decodeHTMLAttribute(found[2] ?? found[3] ?? found[4] ?? "").trim();
  if (!/^https?:\/\//i.test(href) || !URL.canParse(href)) return false;
  const url = withUtm(new URL(href), utm);
  return {
    before: `${tag.slice(0, found.index)}href="`,
    after: `"${tag.slice(found.index + found[0].length)}`,
    href,
    isExempt: named("data-no-track") !== undefined,
    url: escapeUTF8(url),
    token: url.length > longestTrackedUrl ? undefined : destinationToken(ctx, url),
  };
}

/** Nearly every tag is the same for a whole campaign. */
const knownLinks = perContext(
  () =>
    new LRUCache<string, Link | false>({
      max: 2000,
      maxSize: 2_000_000,
      sizeCalculation: (_, key) => key.length,
    }),
);

/** Before `</body>`, if the email ends with it. */
function pixelPosition(html: string): number {
  const bodyEnd = lastButOneEndTag(html);
  return bodyEnd >= 0 && html.slice(bodyEnd, bodyEnd + 6).toLowerCase() === "</body" ? bodyEnd : html.length;
}

export interface Tracking {
  deliveryId: string;
  links: Links;
  options: TrackingOptions;
  /** If it is given, other addresses than these are left as they are. */
  only?: Set<string>;
}

function linkOf(ctx: Ctx, tag: string, utm: TrackingOptions["utm"]): Link | false {
  const known = knownLinks(ctx);
  const variety = utm ? JSON.stringify(utm) : "";
  let link = known.get(variety + tag);
  if (link === undefined) {
    // A copy, because a slice of the email would keep all of it in memory for as long as it is cached.
    const copy = structuredClone(tag);
    link = readLink(ctx, copy, utm);
    known.set(variety + copy, link);
  }
  return link;
}

function linksIn(ctx: Ctx, html: string): Link[] {
  return (html.match(new RegExp(anchor)) ?? []).flatMap((tag) => linkOf(ctx, tag, undefined) || []);
}

/** The addresses that an email marks `data-no-track`. Their twins, for Outlook and in the text part, are left too. */
function exemptIn(ctx: Ctx, html: string): Set<string> {
  const links = html.includes("data-no-track") ? linksIn(ctx, html) : [];
  return new Set(links.filter(({ isExempt }) => isExempt).map(({ href }) => href));
}

/** An address that could run on into the next word is not taken for one. The sentence's punctuation is no part of it. */
const addressInText = /(?<![^\s(<[])https?:\/\/[!#-;=?-~]{0,1400}[\w/=%#&+~@$-](?=[.,;:!?)\]>]*(?:\s|$))/g;

/** Every web address that an email links to, in either part. */
export function addressesIn(ctx: Ctx, { html, text }: Pick<Content["email"], "html" | "text">): Set<string> {
  return new Set([...linksIn(ctx, html).map(({ href }) => href), ...(text.match(addressInText) ?? [])]);
}

/** Leaving must never depend on tracking, nor count as interest. */
function isOwn(text: string, links: Links | undefined): boolean {
  return links !== undefined && (text.includes(links.unsubscribe) || text.includes(links.preferences));
}

/** Finds where a click on an address that is written out in this email would be counted, if it may be. */
function counterFor(
  ctx: Ctx,
  html: string,
  { deliveryId, links, options, only }: Tracking,
): (address: string) => string | undefined {
  const delivery = deliveryToken(ctx, deliveryId);
  const exempt = exemptIn(ctx, html);
  return (address) => {
    // Where a closing bracket belongs is not certain.
    if (isOwn(address, links) || exempt.has(address) || only?.has(address) === false || /[([]/.test(address))
      return undefined;
    const link = linkOf(ctx, `<a href="${escapeUTF8(address)}">`, options.utm);
    return link && link.token ? `${ctx.config.url}/t/c/${delivery}/${link.token}` : undefined;
  };
}

/** Counts the clicks in a text part too. Its links become long and opaque, so that is done only where a click has an effect. */
export function trackText(ctx: Ctx, { html, text }: Content["email"], tracking: Tracking): string {
  const counted = counterFor(ctx, html, tracking);
  return text.replaceAll(addressInText, (address) => counted(address) ?? address);
}

/** What can hold no link, or else a stretch of text. */
const markupOrText =
  /<(a|head|title|style|script|textarea)(?=[\s>]).*?(?:<\/\1\s*>|$)|<!--.*?(?:-->|$)|<(?:[^>"']+|"[^"]*"|'[^']*'|["'])*(?:>|$)|([^<]+)/gis;
/** An address at the end of a stretch of text may go on after one of these. */
const inlineTag = /^<(?:wbr|b|strong|i|em|u|span|code)\b/i;

/** A mail client makes a link of an address in the text, and its click would go unnoticed. So it is made one here. */
export function linkAddresses(ctx: Ctx, html: string, tracking: Tracking): string {
  const counted = counterFor(ctx, html, tracking);
  return html.replaceAll(markupOrText, (written, _name, stretch: string | undefined, at: number) => {
    if (!stretch?.includes("://")) return written;
    const text = decodeHTML(stretch);
    const goesOn = inlineTag.test(html.slice(at + written.length, at + written.length + 10));
    let linked = "";
    let done = 0;
    for (const { 0: address, index } of text.matchAll(addressInText)) {
      if ((goesOn && !/\s/.test(text.slice(index))) || !counted(address)) continue;
      const shown = escapeUTF8(address);
      linked += `${escapeUTF8(text.slice(done, index))}<a href="${shown}">${shown}</a>`;
      done = index + address.length;
    }
    return linked ? linked + escapeUTF8(text.slice(done)) : written;
  });
}

/** Counts and tags the links in some HTML, and gives it up to the end of the last link, and then the rest. */
function withLinks(
  ctx: Ctx,
  html: string,
  { links, options, only }: Pick<Tracking, "options"> & Partial<Tracking>,
  delivery: string,
): [string, string] {
  let exempt: Set<string> | undefined;

  function rewrite(tag: string): string {
    const link = !isOwn(tag, links) && linkOf(ctx, tag, options.utm);
    if (!link || link.isExempt || isOwn(link.href, links) || only?.has(link.href) === false) return tag;
    const isVml = tag[2] === ":";
    if (isVml && (exempt ??= exemptIn(ctx, html)).has(link.href)) return tag;
    const href = options.clicks && link.token ? `${ctx.config.url}/t/c/${delivery}/${link.token}` : link.url;
    return link.before + href + link.after;
  }

  let tracked = "";
  let done = 0;
  if ((options.clicks || options.utm) && html.includes("<")) {
    anchor.lastIndex = 0;
    for (let found; (found = anchor.exec(html)); done = anchor.lastIndex)
      tracked += html.slice(done, found.index) + rewrite(found[0]);
  }
  return [tracked, html.slice(done)];
}

const constantTrackers = perContext(
  () => new LRUCache<string, (constant: Stretch) => Stretch[]>({ max: 20 }),
);

/** Tracks a constant for everyone, so it is told nothing of any one message. Gives what stands around the delivery's token. */
function constantTracker(ctx: Ctx, options: TrackingOptions): (constant: Stretch) => Stretch[] {
  const { clicks, utm } = options;
  const variety = utm ? JSON.stringify([clicks, utm]) : String(clicks);
  let tracker = constantTrackers(ctx).get(variety);
  if (!tracker) {
    const token = randomUUID();
    const around = (html: string): string[] => withLinks(ctx, html, { options }, token).join("").split(token);
    tracker = oncePerConstant((html) => around(html).map((text) => ({ text })));
    constantTrackers(ctx).set(variety, tracker);
  }
  return tracker;
}

/** Adds the open pixel, counted links and UTM tags to one email. The same input always gives the same output. */
export function addTracking(ctx: Ctx, html: Spliced, tracking: Tracking): Spliced {
  const { deliveryId, options, only } = tracking;
  if (!options.opens && !options.clicks && !options.utm) return html;
  const delivery = deliveryToken(ctx, deliveryId);
  const trackConstant = constantTracker(ctx, options);
  const tracked = new Spliced();
  let rest = "";
  for (const stretch of only ? [html.text] : cutForTracking(html)) {
    tracked.add(rest);
    rest = "";
    if (typeof stretch === "string") {
      const linked = withLinks(ctx, stretch, tracking, delivery);
      tracked.add(linked[0]);
      rest = linked[1];
    } else {
      const pieces = trackConstant(stretch);
      for (const around of pieces) {
        if (around !== pieces[0]) tracked.add(delivery);
        tracked.add(around);
      }
    }
  }
  const at = pixelPosition(rest);
  const pixel = `<img src="${ctx.config.url}/t/o/${delivery}" width="1" height="1" alt="" style="display:block;border:0">`;
  tracked.add(options.opens ? rest.slice(0, at) + pixel + rest.slice(at) : rest);
  return tracked;
}
