import { html } from "hono/html";
import type { RestContext } from "#server/workspace/requests/route.ts";
import { sql } from "#server/platform/db/sql.ts";
import type { Settings } from "#server/workspace/settings/schema.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { readBrand } from "#server/content/surroundings/brand.ts";
import type { Brand } from "#server/content/definition/definition.ts";
import { hasLeftMarketing } from "#server/audience/consent/leave.ts";
import { type LinkHolder, opensEveryChoice, readLinkToken } from "#server/audience/consent/links.ts";
import { type Markup, respond } from "./frame.ts";
import {
  chooseLanguage,
  type Language,
  languageOf,
  wordsByLanguage,
} from "#server/content/languages/language.ts";
import { maskEmail, maskPhone } from "./mask.ts";
import type { Words } from "#server/content/languages/en.ts";

export interface Visitor {
  id: number;
  email: string | null;
  phone: string | null;
  locale: string | null;
  timeZone: string | null;
  hasLeft: boolean;
}

/** One request for a signed link. */
export interface Visit {
  c: RestContext;
  /** Undefined if the link is not one of ours. */
  holder: LinkHolder | undefined;
  /** Also undefined once they are deleted. */
  visitor: Visitor | undefined;
  /** The link opens the choices about marketing, and no others. */
  marketingOnly: boolean;
  settings: Settings;
  brand: Brand;
  language: Language;
  words: Words;
  /** The address of another of this person's pages, in the same language. */
  href: (page: "p" | "u", rest?: { action?: string; query?: Record<string, string> }) => string;
}

export async function openVisit(c: RestContext): Promise<Visit> {
  const { ctx } = c.var;
  const token = c.req.param("token") ?? "";
  const holder = readLinkToken(ctx, token);
  const [settings, brand, [visitor]] = await Promise.all([
    readSettings(ctx.db),
    readBrand(ctx.db),
    holder
      ? ctx.db.query<Visitor>(sql`
          select id, email, phone, locale, time_zone, ${hasLeftMarketing} as has_left
          from belfry.recipients r where id = ${holder.recipientId}`)
      : [],
  ]);
  const language = chooseLanguage(c, { person: visitor?.locale, workspace: settings.defaultLocale });
  const picked = languageOf(c.req.query("lang"));
  const href: Visit["href"] = (page, { action, query } = {}) => {
    const search = new URLSearchParams({ ...query, ...(picked && { lang: picked }) });
    return `/${page}/${token}${action ? `/${action}` : ""}${search.size > 0 ? `?${search.toString()}` : ""}`;
  };
  const marketingOnly = !(holder && visitor && (await opensEveryChoice(ctx, holder, visitor.email)));
  const words = wordsByLanguage[language];
  return { c, holder, visitor, marketingOnly, settings, brand, language, words, href };
}

export function maskedAddresses({ email, phone }: Visitor): Markup {
  const masked = [email && maskEmail(email), phone && maskPhone(phone)].filter(Boolean);
  return html`<p class="muted"><span dir="ltr">${masked.join(" · ")}</span></p>`;
}

/** The page for a link that leads to nobody. */
export function respondNobody({ c, holder, brand, language, words }: Visit): Response | Promise<Response> {
  const { title, hint } = holder ? words.gone : words.badLink;
  const body = html`<div class="card">
    <h1>${title}</h1>
    <p class="muted">${hint}</p>
  </div>`;
  return respond(c, { brand, language, title, body, status: holder ? 200 : 404 });
}
