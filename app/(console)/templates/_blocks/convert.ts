import type { Block } from "#emails/schema.ts";
import type { EmailDefinition } from "#server/content/definition/definition.ts";
import { liquidHider } from "./liquid.ts";
import { markdownToHtml, marked, toMarkdown } from "./markdown.ts";
import { everyBlock } from "./tree.ts";

export type Format = "blocks" | "markdown" | "html";

export function formatOf({ html, markdown }: EmailDefinition): Format {
  if (html !== undefined) return "html";
  return markdown === undefined ? "blocks" : "markdown";
}

function plain(text: string): string {
  return toMarkdown({ content: [{ type: "paragraph", content: [{ type: "text", text }] }] });
}

function markdownOfBlock(block: Block): string {
  switch (block.type) {
    case "heading":
      return block.text && `${"#".repeat(block.level ?? 1)} ${plain(block.text)}`;
    case "text":
      return block.markdown;
    case "button":
      return `[${plain(block.text)}](${block.url})`;
    case "image": {
      const image = `![${plain(block.alt)}](${block.src})`;
      return block.url ? `[${image}](${block.url})` : image;
    }
    case "code":
      return `**${plain(block.text)}**`;
    case "divider":
      return "---";
    case "columns":
      return markdownOf(block.columns.flat());
  }
}

function markdownOf(blocks: Block[]): string {
  return blocks
    .map((block) => {
      const markdown = markdownOfBlock(block);
      return block.showIf ? `{% if ${block.showIf} %}\n\n${markdown}\n\n{% endif %}` : markdown;
    })
    .filter(Boolean)
    .join("\n\n");
}

/** Plain headings and rules become blocks of their own, unless Liquid's logic may span them. */
function blocksOf(markdown: string): Block[] {
  const { hide, restore } = liquidHider();
  const blocks: Block[] = [];
  let open = 0;
  for (const token of marked.lexer(hide(markdown))) {
    const source = restore(token.raw);
    const last = blocks.at(-1);
    const heading = /^(#{1,3}) ([^\\*_`~[<&]+)$/.exec(token.raw.trim());
    if (open === 0 && heading) {
      blocks.push({
        type: "heading",
        level: heading[1]?.length as 1 | 2 | 3,
        text: restore(heading[2] ?? ""),
      });
    } else if (open === 0 && token.type === "hr") blocks.push({ type: "divider" });
    else if (last?.type === "text") last.markdown += source;
    else if (source.trim()) blocks.push({ type: "text", markdown: source });
    for (const [, end] of source.matchAll(
      /\{%-?\s*(end)?(if|unless|case|for|tablerow|capture|comment|raw)\b/g,
    )) {
      open += end ? -1 : 1;
    }
  }
  return blocks.map((block) =>
    block.type === "text" ? { ...block, markdown: block.markdown.trim() } : block,
  );
}

/** What converting would lose, as a sentence. */
export function lossOf(email: EmailDefinition, wanted: Format): string | undefined {
  if (email.html !== undefined) {
    return email.html.trim() ? "HTML cannot be converted, so the body starts empty." : undefined;
  }
  if (!(email.markdown ?? markdownOf(email.blocks ?? [])).trim()) return undefined;
  if (wanted === "html")
    return "HTML is sent as you write it: the words are kept, but not the layout or your brand.";
  const isPlain = (block: Block): boolean =>
    ["heading", "text", "divider"].includes(block.type) && !("align" in block && block.align);
  return everyBlock(email.blocks ?? []).every(isPlain)
    ? undefined
    : "Markdown keeps the words, links and images, but not columns, buttons or alignment.";
}

export function convertBody(
  { html: _html, markdown, blocks, layout, ...rest }: EmailDefinition,
  wanted: Format,
): EmailDefinition {
  const source = markdown ?? markdownOf(blocks ?? []);
  if (wanted === "html") return { ...rest, html: markdownToHtml(source) };
  return wanted === "markdown"
    ? { ...rest, layout, markdown: source }
    : { ...rest, layout, blocks: blocksOf(source) };
}
