import type { Block } from "#emails/schema.ts";
import { footerWords } from "#emails/words.ts";
import type { Content } from "#server/channels/registry.ts";
import type { Brand, EmailDefinition } from "../definition/definition.ts";
import { mapLiquid } from "../definition/fields.ts";
import { escapeHtml } from "../links/writer.ts";
import type { Step } from "../links/budget.ts";
import { Placeholders } from "../liquid/placeholders.ts";
import { endOfBody, htmlWithDirection, startOfBody, subjectWithDirection } from "./direction.ts";
import { placeValues, showsUnsubscribeLink, UnsafeHtml, unsubscribeTag } from "./html.ts";
import { markdownToHtml } from "./markdown.ts";
import { textPartOf, withUnsubscribeLine } from "./text-part.ts";

export interface EmailSetting {
  brand: Brand;
  locale: string;
  isMarketing: boolean;
  /** Runs each part of the work whose time depends on what the author wrote. */
  step: Step;
}

async function inLayout(
  email: EmailDefinition,
  { brand, locale, isMarketing, step }: EmailSetting,
  placeholders: Placeholders,
): Promise<string> {
  const { renderEmail } = await import("#emails/render.tsx");
  const blocks = step(() =>
    mapLiquid<Block[]>(email.blocks ?? [{ type: "text", markdown: email.markdown ?? "" }], (source, name) => {
      if (name.endsWith(".showIf")) return source.trim() && placeholders.hide(`{% if ${source} %}`);
      const hidden = placeholders.hide(source);
      return name.endsWith(".markdown") ? markdownToHtml(hidden, placeholders) : hidden.trim();
    }),
  );
  return renderEmail({
    layout: email.layout ?? "card",
    look: brand,
    locale,
    blocks,
    endIf: placeholders.hide("{% endif %}"),
    links: isMarketing
      ? {
          unsubscribe: placeholders.hide(unsubscribeTag),
          preferences: placeholders.hide("{{ links.preferences }}"),
        }
      : undefined,
  });
}

function withUnsubscribeLink(
  html: string,
  { brand, locale }: EmailSetting,
  placeholders: Placeholders,
): string {
  if (showsUnsubscribeLink(html, placeholders)) return html;
  const address = brand.postalAddress ? `${escapeHtml(brand.postalAddress)}<br>` : "";
  const link = `<a href="${placeholders.hide(unsubscribeTag)}" style="color:inherit;text-decoration:underline">`;
  const footer = `<p dir="auto" style="margin:24px 0;font:13px/20px sans-serif;text-align:center">${address}${link}${footerWords(locale).unsubscribe}</a></p>`;
  const end = endOfBody(html);
  const inBody = html.slice(0, end) + footer + html.slice(end);
  if (showsUnsubscribeLink(inBody, placeholders)) return inBody;
  throw new UnsafeHtml("The unsubscribe link would be hidden. Close every comment and hidden element.");
}

/** The padding keeps a mail client from filling the rest of its preview line with the start of the body. */
function withPreheader(html: string, preheader: string): string {
  const hidden = `<div style="display:none;max-height:0;overflow:hidden;mso-hide:all">${preheader}${"&#847;&zwnj;&nbsp;".repeat(40)}</div>`;
  const start = startOfBody(html);
  return html.slice(0, start) + hidden + html.slice(start);
}

/** Makes a body that is HTML into a whole email. */
function finish(
  body: string,
  email: EmailDefinition,
  setting: EmailSetting,
  placeholders: Placeholders,
): Content["email"] {
  const { brand, locale, isMarketing } = setting;
  let html = placeValues(body, placeholders);
  if (isMarketing) html = withUnsubscribeLink(html, setting, placeholders);

  let text = email.text?.trim() ? placeholders.hide(email.text) : textPartOf(html, placeholders);
  if (isMarketing) text = withUnsubscribeLine(text, locale, placeholders);
  if (email.preheader?.trim()) html = withPreheader(html, escapeHtml(placeholders.hide(email.preheader)));

  return {
    subject: subjectWithDirection(email.subject, locale),
    html: placeholders.restore(html),
    text: placeholders.restore(text) || email.subject,
    from: email.from || brand.from,
    replyTo: email.replyTo || brand.replyTo,
  };
}

export async function buildEmail(email: EmailDefinition, setting: EmailSetting): Promise<Content["email"]> {
  const { html } = email;
  const placeholders = setting.step(() => new Placeholders(JSON.stringify([email, setting.brand])));
  const body =
    html === undefined
      ? await inLayout(email, setting, placeholders)
      : setting.step(() => htmlWithDirection(placeholders.hide(html), setting.locale));
  return setting.step(() => finish(body, email, setting, placeholders));
}
