import { Marked, Tokenizer } from "marked";
import { opensBlock, type Placeholders } from "../liquid/placeholders.ts";
import { balancedLength } from "./html.ts";

const listItem = /^\s*([*+-]|\d+[.)])\s/;
const tableRow = /^\s*\|/;

/** A bare address becomes a link, which must end before the end of any `if` or loop that it stands in. */
function markedFor(placeholders: Placeholders): Marked {
  return new Marked({
    breaks: true,
    tokenizer: {
      url(source) {
        const found = Tokenizer.prototype.url.call(this, source);
        if (!found) return found;
        const length = balancedLength(found.raw, placeholders);
        return length === found.raw.length
          ? found
          : Tokenizer.prototype.url.call(this, source.slice(0, length));
      },
    },
  });
}

/** An address in a `capture` is wanted as it is, and not as a paragraph with a link in it. */
function withCapturedAddresses(markdown: string, placeholders: Placeholders): string {
  let kept = "";
  let from = 0;
  let start = { at: 0, end: 0 };
  for (const { 0: placeholder, index } of markdown.matchAll(placeholders.pattern)) {
    const { name } = placeholders.tagOf(placeholder);
    if (name === "capture") start = { at: index, end: index + placeholder.length };
    if (name !== "endcapture" || start.end <= from) continue;
    const content = markdown.slice(start.end, index).trim();
    if (/[\s<*]|\]\(/.test(content) || !/:\/\/|[?=]|^(mailto:|www\.)/.test(content)) continue;
    const text = placeholders.restore(markdown.slice(start.at, start.end) + content + placeholder);
    kept += markdown.slice(from, start.at) + placeholders.add({ name: "assign", text });
    from = index + placeholder.length;
  }
  return kept + markdown.slice(from);
}

/**
 * Markdown as HTML. A line that holds only logic, such as a `for`, is passed through Markdown disguised as one
 * of the things it encloses (a list item, a table row or a paragraph), so that a loop repeats just those.
 */
export function markdownToHtml(markdown: string, placeholders: Placeholders): string {
  const tags = String.raw`(?:${placeholders.pattern.source}\s*)+`;
  const onlyTags = new RegExp(String.raw`^\s*${tags}$`);
  const namesIn = (text: string): (string | undefined)[] =>
    (text.match(placeholders.pattern) ?? []).map((placeholder) => placeholders.tagOf(placeholder).name);
  const isLogic = (text: string): boolean => onlyTags.test(text) && !namesIn(text).includes(undefined);

  const lines = withCapturedAddresses(markdown, placeholders).split(/\r\n?|\n/);
  const disguised = lines.map((line) => (isLogic(line) ? `\n${line.trim()}\n` : line));
  const isContent = (line: string): boolean => line.trim() !== "" && !isLogic(line);

  function disguise(group: number[]): void {
    const [first = 0] = group;
    const inside = lines.slice(first, group.at(-1)).filter(isContent);
    const marker = listItem.exec(inside[0] ?? "")?.[0];
    const isList = marker && inside.every((line) => listItem.test(line) || /^\s/.test(line));
    const afterRow = tableRow.test(lines.findLast((line, at) => at < first && !isLogic(line)) ?? "");
    const isRows = afterRow && inside.every((line) => tableRow.test(line));
    for (const at of group) {
      const logic = lines[at]?.trim() ?? "";
      if (isList && isLogic(logic)) disguised[at] = marker + logic;
      else if (isRows && isLogic(logic)) disguised[at] = `| ${logic} |`;
    }
  }

  const open: number[][] = [];
  for (const [at, line] of lines.entries()) {
    for (const name of namesIn(line)) {
      if (opensBlock.test(name ?? "")) open.push([at]);
      else if (name) open.at(-1)?.push(at);
      if (name?.startsWith("end")) disguise(open.pop() ?? []);
    }
  }

  const wrapped = new RegExp(
    String.raw`<li>(?:<p>)?(${tags})(?:</p>\s*)?</li>|<p>(${tags})</p>|<tr>\s*<td[^>]*>(${tags})</td>\s*(?:<td[^>]*></td>\s*)*</tr>`,
    "g",
  );
  return markedFor(placeholders)
    .parse(disguised.join("\n"), { async: false })
    .replaceAll(wrapped, (element, item?: string, paragraph?: string, row?: string) => {
      const content = item ?? paragraph ?? row ?? "";
      return isLogic(content) ? content : element;
    });
}
