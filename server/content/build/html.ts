import { Parser } from "htmlparser2";
import { hides } from "../liquid/hidden-html.ts";
import { opensBlock, type Placeholders } from "../liquid/placeholders.ts";

const maxDepth = 200;
const escapingFilters = /(\|\s*(escape|escape_once|xml_escape|newline_to_br)\s*)+$/;

export const unsubscribeTag = "{{ links.unsubscribe }}";

export class UnsafeHtml extends Error {}

/** Every value is escaped anyway, and doing it twice would show the entities. */
function withoutOwnEscaping(expression: string): string {
  const breaksLines = escapingFilters.exec(expression)?.[0].includes("newline_to_br");
  return expression.replace(escapingFilters, "").trim() + (breaksLines ? lineBreaks : "");
}

/** Makes each value safe where it stands. Throws `UnsafeHtml` for a place where no escaping would do. */
export function placeValues(source: string, placeholders: Placeholders): string {
  // In "Ada <{{ recipient.email }}>" the bracket opens no tag.
  const beforePlaceholder = new RegExp(`<(?=/?(${placeholders.pattern.source}))`, "g");
  const html = placeholders
    .rewriteValues(source, withoutOwnEscaping)
    .replaceAll(beforePlaceholder, (bracket, next: string) =>
      placeholders.tagOf(next).name ? bracket : "&lt;",
    );

  function refuseValuesIn(markup: string): void {
    placeholders.rewriteValues(markup, (expression) => {
      if (/\|\s*raw$/.test(expression)) return expression;
      throw new UnsafeHtml(`Put {{ ${expression} }} inside an attribute's quotes.`);
    });
  }

  let depth = 0;
  const parser = new Parser(
    {
      onopentagname(name) {
        refuseValuesIn(name);
        if (++depth > maxDepth)
          throw new UnsafeHtml(`Elements are nested more than ${maxDepth} deep. Close each one.`);
      },
      onclosetag() {
        depth--;
      },
      onattribute(name, value, quote) {
        refuseValuesIn(quote ? name : name + value);
      },
    },
    { decodeEntities: false },
  );
  parser.end(html);
  return html;
}

/** What `newline_to_br` becomes: escaped first, since its result is printed as HTML. */
export const lineBreaks = " | escape | newline_to_br | raw";

/** The text with whatever a condition or a loop may leave out removed. */
export function unconditional(text: string, placeholders: Placeholders): string {
  let kept = "";
  let depth = 0;
  let from = 0;
  for (const { 0: placeholder, index } of text.matchAll(placeholders.pattern)) {
    const name = placeholders.tagOf(placeholder).name ?? "";
    if (opensBlock.test(name) && depth++ === 0) kept += text.slice(from, index);
    if (name.startsWith("end") && --depth === 0) from = index + placeholder.length;
  }
  return kept + text.slice(from);
}

/** The length of the text up to the first tag that belongs to a condition or a loop which is not whole within it. */
export function balancedLength(text: string, placeholders: Placeholders): number {
  const opened: number[] = [];
  for (const { 0: placeholder, index } of text.matchAll(placeholders.pattern)) {
    const name = placeholders.tagOf(placeholder).name ?? "";
    if (opensBlock.test(name)) opened.push(index);
    else if (opened.length === 0 && /^(end|els|when)/.test(name)) return index;
    else if (name.startsWith("end")) opened.pop();
  }
  return opened[0] ?? text.length;
}

export function printsUnsubscribeLink(text: string, placeholders: Placeholders): boolean {
  return (text.match(placeholders.pattern) ?? []).some((placeholder) =>
    /^\{\{-?\s*links\.unsubscribe\s*-?\}\}$/.test(placeholders.tagOf(placeholder).text),
  );
}

/** Whether everyone gets an unsubscribe link that has words or a picture, and that no inline style hides. */
export function showsUnsubscribeLink(html: string, placeholders: Placeholders): boolean {
  const open: { hidden: boolean; tiny: boolean; unsubscribes: boolean }[] = [];
  let shown = false;
  function seeContent(isText: boolean): void {
    const element = open.at(-1);
    shown ||= element !== undefined && element.unsubscribes && !element.hidden && !(isText && element.tiny);
  }
  new Parser({
    onopentag(name, { style = "", href = "", hidden }) {
      const parent = open.at(-1);
      const [, size, unit] = /font-size\s*:\s*([\d.]+)([a-z]*)/i.exec(style) ?? [];
      open.push({
        hidden: parent?.hidden || hidden !== undefined || name === "head" || hides(style),
        tiny: size ? Number(size) < (/^p[xt]$/.test(unit ?? "") ? 6 : 0.1) : (parent?.tiny ?? false),
        unsubscribes: parent?.unsubscribes || (name === "a" && printsUnsubscribeLink(href, placeholders)),
      });
      if (name === "img") seeContent(false);
    },
    ontext(text) {
      if (text.trim() !== "") seeContent(true);
    },
    onclosetag: () => void open.pop(),
  }).end(unconditional(html, placeholders));
  return shown;
}
