"use client";

import { NodeSelection } from "@tiptap/pm/state";
import { EditorContent, useEditor as useTiptap } from "@tiptap/react";
import { type ReactNode, useEffect, useRef, useState } from "react";
import { createPortal, flushSync } from "react-dom";
import { cn } from "#app/_ui/cn.ts";
import { useEditor, useProblems } from "../_editor/context.ts";
import { VariablePicker } from "../_editor/variable-picker.tsx";
import { useCanvas } from "./canvas.ts";
import { ChipDialog } from "./chip-dialog.tsx";
import type { PlacedChip } from "./chip-variable.ts";
import { Chip } from "./chip.ts";
import { type DocumentKind, inlineNodes, prose } from "./documents.ts";
import { Formatting } from "./formatting.tsx";
import { withTablesAsLines } from "./pasted-table.ts";

interface RichTextProps {
  /** Its block. */
  id: number;
  kind: DocumentKind;
  label: string;
  field: string;
  value: string;
  onChange: (value: string) => void;
  className?: string;
}

const proseLook =
  "[&_a]:text-info [&_a]:underline [&_ol]:list-decimal [&_ol]:ps-5 [&_ul]:list-disc [&_ul]:ps-5 [&_.tiptap>*+*]:mt-3";

/** The toolbar and the block's settings cover this much of the window. */
const underBars = { top: 100, bottom: 130, left: 0, right: 0 };

/** Text that is edited where it stands, with Liquid shown as chips. */
export function RichText({ id, kind, label, field, value, onChange, className }: RichTextProps): ReactNode {
  const { readOnly, locale } = useEditor();
  const { selected, added, toolbar } = useCanvas();
  const [chip, setChip] = useState<PlacedChip>();
  const shown = useRef(value);
  const [content] = useState(() => kind.read(value));

  const editor = useTiptap({
    content,
    extensions: kind.extensions,
    editable: !readOnly,
    immediatelyRender: true,
    // Asterisks and underscores are only text to someone who knows no Markdown.
    enableInputRules: [Chip.name, "bulletList", "orderedList"],
    enablePasteRules: [Chip.name],
    editorProps: {
      transformPastedHTML: withTablesAsLines,
      transformPasted: kind.transformPasted,
      scrollMargin: underBars,
      scrollThreshold: underBars,
      attributes: {
        role: "textbox",
        "aria-label": label,
        "aria-multiline": String(kind === prose),
        lang: locale,
        class: "outline-none",
      },
      handleClickOn({ editable }, _position, { type, attrs }, at) {
        if (editable && type.name === Chip.name) setChip({ at, source: String(attrs.source) });
      },
      handleKeyDown({ state: { selection } }, { key }) {
        if (
          key !== "Enter" ||
          !(selection instanceof NodeSelection) ||
          selection.node.type.name !== Chip.name
        )
          return false;
        setChip({ at: selection.from, source: String(selection.node.attrs.source) });
        return true;
      },
    },
    onUpdate({ editor: changed }) {
      const text = kind.write(changed.getJSON());
      if (text === shown.current) return;
      shown.current = text;
      // At once: a `value` that lagged behind fast typing would be taken for an undo.
      flushSync(() => onChange(text));
    },
  });

  useEffect(() => {
    if (value === shown.current) return;
    shown.current = value;
    editor.chain().setMeta("addToHistory", false).setContent(kind.read(value), { emitUpdate: false }).run();
  }, [editor, kind, value]);

  useEffect(() => {
    // The menu that added it gives focus back to its button first.
    const timer = added === id ? setTimeout(() => editor.commands.focus("end"), 30) : undefined;
    return () => clearTimeout(timer);
  }, [editor, added, id]);

  useProblems(field, () => editor.commands.focus());

  function insert(liquid: string): void {
    const marks = editor.state.selection.$from.marks().map((mark) => mark.toJSON() as { type: string });
    editor
      .chain()
      .insertContent(inlineNodes(liquid).map((node) => ({ ...node, marks })))
      .run();
    editor.view.focus();
  }

  function replaceChip(at: number, source: string): void {
    editor.commands.setTextSelection({ from: at, to: at + 1 });
    if (source) insert(source);
    else editor.commands.deleteSelection();
    setChip(undefined);
  }

  return (
    <div className={cn("grid min-w-0 *:col-start-1 *:row-start-1", proseLook, className)}>
      {value === "" && (
        <span aria-hidden className={cn("pointer-events-none", editor.isEmpty ? "opacity-65" : "invisible")}>
          {label}
        </span>
      )}
      <EditorContent editor={editor} className="min-w-0" />
      {selected === id &&
        toolbar &&
        createPortal(
          <>
            {kind === prose && <Formatting editor={editor} />}
            <VariablePicker onInsert={insert} />
          </>,
          toolbar,
        )}
      {chip && (
        <ChipDialog
          editor={editor}
          chip={chip}
          onReplace={(source) => replaceChip(chip.at, source)}
          onClose={() => setChip(undefined)}
        />
      )}
    </div>
  );
}
