// The manual that the console shows is the package's own Markdown, read when it is asked for.
import { readdir, readFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { escapeUTF8 } from "entities";
import { Marked, type RendererObject, type Token, type Tokens } from "marked";
import { packageRoot } from "#server/platform/base/package-root.ts";

export interface ManualPage {
  title: string;
  sections: { id: string; title: string }[];
  html: string;
}

/** Such as `providers/smtp`. */
export async function manualPageNames(): Promise<string[]> {
  const files = await readdir(join(packageRoot, "docs"), { recursive: true });
  return files.filter((file) => file.endsWith(".md")).map((file) => file.slice(0, -".md".length));
}

/** As GitHub makes it, so that a link works in both places. */
function anchorOf(heading: string): string {
  return heading
    .toLowerCase()
    .replaceAll(/[^\p{L}\p{N} _-]/gu, "")
    .replaceAll(" ", "-");
}

function rendererFor(file: string): RendererObject {
  return {
    heading({ depth, text, tokens }) {
      return `<h${depth} id="${anchorOf(text)}">${this.parser.parseInline(tokens)}</h${depth}>`;
    },
    link({ href, text, tokens }) {
      if (href.startsWith("#") || URL.canParse(href)) return false;
      const [path = "", anchor] = posix.join(posix.dirname(file), href).split("#");
      const label = this.parser.parseInline(tokens);
      const name = /^docs\/(.+)\.md$/.exec(path)?.[1];
      if (name) return `<a href="/manual/${name}${anchor ? `#${anchor}` : ""}">${label}</a>`;
      // No other file is served, so it is named instead.
      return text.includes(path) ? label : `${label} (<code>${path}</code>)`;
    },
    // A keyboard must be able to scroll code and tables.
    code: ({ text }) => `<pre tabindex="0"><code>${escapeUTF8(text)}</code></pre>`,
    table({ header, rows }) {
      // On a phone the cells stack, each under its column's name.
      const labels = header.map(({ text }) => escapeUTF8(text.replaceAll("`", "")));
      const body = rows.map((row) => {
        const cells = row.map(
          ({ tokens }, column) =>
            `<td data-label="${labels[column]}">${this.parser.parseInline(tokens)}</td>`,
        );
        return `<tr>${cells.join("")}</tr>`;
      });
      const head = header.map((cell) => this.tablecell(cell)).join("");
      return `<div tabindex="0"><table><thead><tr>${head}</tr></thead><tbody>${body.join("")}</tbody></table></div>`;
    },
  };
}

async function tokensOf(file: string): Promise<Token[]> {
  return new Marked().lexer(await readFile(join(packageRoot, file), "utf8"));
}

function render(file: string, tokens: Token[]): string {
  return new Marked({ renderer: rendererFor(file) }).parser(tokens);
}

/** The README's table of the pages. */
export async function readManualContents(): Promise<string> {
  const tables = (await tokensOf("README.md")).filter((token) => token.type === "table");
  return render("README.md", tables.slice(-1));
}

export async function readManualPage(name: string): Promise<ManualPage | undefined> {
  if (!(await manualPageNames()).includes(name)) return undefined;
  const file = `docs/${name}.md`;
  const [title, ...body] = (await tokensOf(file)) as [Tokens.Heading, ...Token[]];
  const sections = body
    .filter((token): token is Tokens.Heading => token.type === "heading" && token.depth === 2)
    .map(({ text }) => ({ id: anchorOf(text), title: text.replaceAll("`", "") }));
  return { title: title.text, sections, html: render(file, body) };
}
