import { convert, type FormatCallback } from "html-to-text";
import { DomUtils } from "htmlparser2";
import { footerWords } from "#emails/words.ts";
import type { Content } from "#server/channels/registry.ts";
import { withoutHidden, withoutPadding } from "../liquid/hidden-html.ts";
import { Placeholders } from "../liquid/placeholders.ts";
import { balancedLength, lineBreaks, printsUnsubscribeLink, unconditional, unsubscribeTag } from "./html.ts";

/** The plain-text twin of an HTML body, with its placeholders still in it. */
export function textPartOf(html: string, placeholders: Placeholders): string {
  const isLogic = (placeholder: string): boolean => placeholders.tagOf(placeholder).name !== undefined;
  const logicIn = (text: string): string => (text.match(placeholders.pattern) ?? []).filter(isLogic).join("");

  /** What is not shown may still hold an `assign`, a whole `capture`, or half of an `if`. */
  function stillNeeded(hidden: string): string {
    let kept = "";
    let captures = 0;
    let from = 0;
    for (const { 0: placeholder, index } of hidden.matchAll(placeholders.pattern)) {
      const { name } = placeholders.tagOf(placeholder);
      if (captures > 0) kept += hidden.slice(from, index) + placeholder;
      else if (name) kept += placeholder;
      if (name === "capture") captures++;
      if (name === "endcapture" && captures > 0) captures--;
      from = index + placeholder.length;
    }
    return kept;
  }

  /** An email address or a phone number is there to be read. Anything else must work as a link. */
  function shownAddress(href: string): string {
    if (/^(mailto|tel):[^?]*$/i.test(href)) return href.replace(/^\w+:/, "");
    return placeholders.rewriteValues(
      href.replaceAll(/[\t\n\r]/g, "").replaceAll(" ", "%20"),
      (expression) =>
        /\|\s*(raw|link_\w+)$|^links\.\w+$/.test(expression) ? expression : `${expression} | link_start`,
    );
  }

  const link: FormatCallback = (element, walk, builder) => {
    const given = ((element.attribs as Record<string, string>).href ?? "").trim();
    const href = shownAddress(given);
    const label = DomUtils.textContent(element as never);
    const bare = (text: string): string => placeholders.restore(text).replaceAll(/ \| link_\w+|\s/g, "");
    if (href === "" || href.startsWith("#")) return walk(element.children, builder);
    if (bare(label) === bare(href)) {
      // A word that touched the link would become part of it.
      const after = (element as { next?: { data?: string } | null }).next?.data ?? "";
      const touches = /^[\p{L}\p{N}]/u.test(after) && logicIn(after.split(/\s/)[0] ?? "") === "";
      return builder.addInline(touches ? `${href} ` : href);
    }
    // When only the opening tag is conditional, the address has to stay where that tag is.
    const addressFirst = balancedLength(label, placeholders) < label.length;
    if (addressFirst) builder.addInline(`( ${href} ) `);
    walk(element.children, builder);
    if (!addressFirst) builder.addInline(` ( ${href} )`);
  };

  const picture: FormatCallback = (element, _walk, builder) =>
    builder.addInline((element.attribs as Record<string, string>).alt ?? "");

  /** Items that a loop makes cannot be numbered beforehand. */
  const list: FormatCallback = (element, walk, builder, options) => {
    if (!element.children.some(({ data = "" }) => logicIn(data))) {
      const usual = builder.options.formatters?.[element.name === "ol" ? "orderedList" : "unorderedList"];
      return usual?.(element, walk, builder, options);
    }
    builder.openBlock({ leadingLineBreaks: 2 });
    for (const [index, child] of element.children.entries()) {
      const isItem = child.name === "li";
      builder.openBlock({ leadingLineBreaks: index === 0 ? 2 : 1 });
      if (isItem) builder.addInline("- ");
      walk(isItem ? child.children : [child], builder);
      builder.closeBlock({ trailingLineBreaks: 1 });
    }
    builder.closeBlock({ trailingLineBreaks: 2 });
  };

  const text = convert(withoutHidden(html, stillNeeded), {
    wordwrap: false,
    baseElements: { selectors: [] },

    formatters: { link, list, picture },
    selectors: [
      { selector: "a", format: "link" },
      { selector: "img", format: "picture" },
      { selector: "hr", options: { length: 20 } },
      { selector: "ul", format: "list", options: { itemPrefix: "- " } },
      { selector: "ol", format: "list" },
      { selector: "tr", format: "block", options: { leadingLineBreaks: 1, trailingLineBreaks: 1 } },
      { selector: "table", format: "block", options: { leadingLineBreaks: 2, trailingLineBreaks: 2 } },
      ...["td", "th"].map((selector) => ({ selector, format: "inlineSurround", options: { suffix: " " } })),
      ...["thead > tr > th + th", "thead + tbody > tr > td + td"].map((selector) => ({
        selector,
        format: "inlineSurround",
        options: { prefix: " | ", suffix: " " },
      })),
      ...["h1", "h2", "h3", "h4", "h5", "h6"].map((selector) => ({ selector, format: "paragraph" })),
    ],
  });

  // A line that holds only logic must leave no blank line behind.
  const alone = new RegExp(String.raw`(?<=(\n\n|\n|^))((?:${placeholders.pattern.source} ?)+)(\n+)`, "g");
  const lines = withoutPadding(text)
    .split("\n")
    .map((line) => line.trimEnd().replaceAll(/(?<=\S) {2,}\| /g, " | "));
  const tidy = lines
    .join("\n")
    .replaceAll(/\n{3,}/g, "\n\n")
    .trim()
    .replaceAll(alone, (line, before: string, tags: string, after: string) => {
      const logic = logicIn(tags);
      return logic === tags.replaceAll(" ", "") ? logic + after.slice(before.length || after.length) : line;
    });
  return placeholders.rewriteValues(tidy, (expression) =>
    expression.replace(lineBreaks, "").replace(/\s*\|\s*raw$/, " | html_as_text"),
  );
}

export function withUnsubscribeLine(text: string, locale: string, placeholders: Placeholders): string {
  if (printsUnsubscribeLink(unconditional(text, placeholders), placeholders)) return text;
  return `${text}\n\n${footerWords(locale).unsubscribe}: ${placeholders.hide(unsubscribeTag)}`;
}

/** Makes the text part of an email that has been built again, from its HTML. */
export function remadeTextPart({ subject, html, text }: Content["email"], locale: string): string {
  const placeholders = new Placeholders(html + text);
  const made = textPartOf(placeholders.hide(html), placeholders);
  const hadLink = printsUnsubscribeLink(unconditional(placeholders.hide(text), placeholders), placeholders);
  return placeholders.restore(hadLink ? withUnsubscribeLine(made, locale, placeholders) : made) || subject;
}
