import { type Content, type Extensions, type JSONContent, Node } from "@tiptap/core";
import { Fragment, type Node as EditorNode, Slice } from "@tiptap/pm/model";
import type { EditorView } from "@tiptap/pm/view";
import { StarterKit } from "@tiptap/starter-kit";
import { Chip } from "./chip.ts";
import { liquidTag } from "./liquid.ts";
import { toEditorHtml, toMarkdown } from "./markdown.ts";

/** How a stored string is edited. */
export interface DocumentKind {
  extensions: Extensions;
  read: (source: string) => Content;
  write: (document: JSONContent) => string;
  transformPasted?: (pasted: Slice, view: EditorView) => Slice;
}

/** Text and chips. */
export function inlineNodes(source: string): JSONContent[] {
  return source
    .split(new RegExp(`(${liquidTag.source})`, "s"))
    .map((text, at): JSONContent =>
      at % 2 ? { type: Chip.name, attrs: { source: text } } : { type: "text", text },
    )
    .filter(({ text }) => text !== "");
}

/** Markdown has no underline, and the others are blocks of their own. */
const unused = {
  blockquote: false,
  code: false,
  codeBlock: false,
  dropcursor: false,
  gapcursor: false,
  heading: false,
  horizontalRule: false,
  trailingNode: false,
  underline: false,
} as const;

export const prose: DocumentKind = {
  // With `autolink`, a half-typed `recipient.name` would become a link.
  extensions: [
    StarterKit.configure({
      ...unused,
      link: { openOnClick: false, autolink: false, defaultProtocol: "https" },
    }),
    Chip,
  ],
  read: toEditorHtml,
  write: toMarkdown,
};

/** A line has room for one paragraph, so the editor would drop all the others. */
function joinParagraphs({ content }: Slice, { state }: EditorView): Slice {
  const nodes: EditorNode[] = [];
  content.descendants((node) => {
    if (node.isInline) nodes.push(node);
    else if (node.childCount > 0 && nodes.length > 0) nodes.push(state.schema.text(" "));
  });
  return new Slice(Fragment.fromArray(nodes), 0, 0);
}

/** One line with no formatting: a heading, a button's label, a code. */
export const line: DocumentKind = {
  extensions: [
    Node.create({ name: "doc", topNode: true, content: "paragraph" }),
    StarterKit.configure({
      ...unused,
      document: false,
      bold: false,
      bulletList: false,
      hardBreak: false,
      italic: false,
      link: false,
      listItem: false,
      listKeymap: false,
      orderedList: false,
      strike: false,
    }),
    Chip,
  ],
  transformPasted: joinParagraphs,
  read: (source) => ({ type: "doc", content: [{ type: "paragraph", content: inlineNodes(source) }] }),
  write: ({ content }) =>
    (content?.[0]?.content ?? []).map(({ text, attrs }) => text ?? String(attrs?.source)).join(""),
};
