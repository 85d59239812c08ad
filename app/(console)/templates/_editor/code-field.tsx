"use client";

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { html } from "@codemirror/lang-html";
import { json } from "@codemirror/lang-json";
import { liquid } from "@codemirror/lang-liquid";
import { markdown } from "@codemirror/lang-markdown";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { lintGutter, setDiagnostics } from "@codemirror/lint";
import { Annotation, EditorState } from "@codemirror/state";
import { EditorView, keymap, lineNumbers } from "@codemirror/view";
import { tags } from "@lezer/highlight";
import { type ReactNode, useEffect, useEffectEvent, useRef } from "react";
import { flushSync } from "react-dom";
import type { Problem } from "#server/content/definition/definition.ts";
import { useEditor, useProblems } from "./context.ts";
import { FieldProblems } from "./problem-list.tsx";
import { offsetOf } from "./problems.ts";
import { VariablePicker } from "./variable-picker.tsx";

const languages = {
  html: () => liquid({ base: html({ autoCloseTags: false }) }),
  markdown: () => liquid({ base: markdown() }),
  json,
};

const colours = HighlightStyle.define([
  { tag: [tags.brace, tags.keyword, tags.variableName, tags.propertyName], color: "var(--color-accent)" },
  { tag: [tags.tagName, tags.link, tags.url, tags.number, tags.bool], color: "var(--color-info)" },
  { tag: [tags.string, tags.attributeValue], color: "var(--color-good)" },
  { tag: [tags.comment, tags.attributeName, tags.processingInstruction], color: "var(--color-muted)" },
  { tag: [tags.heading, tags.strong], fontWeight: "700" },
  { tag: tags.emphasis, fontStyle: "italic" },
]);

const theme = EditorView.theme({
  "&": { maxHeight: "70vh", fontSize: "12.5px" },
  "&.cm-focused": { outline: "none" },
  ".cm-scroller": { fontFamily: "var(--font-mono)", lineHeight: "1.65", fontVariantLigatures: "none" },
  ".cm-content": {
    minHeight: "var(--code-height)",
    padding: "8px 28px 8px 0",
    caretColor: "var(--color-ink)",
  },
  ".cm-gutter": { minHeight: "var(--code-height)" },
  ".cm-gutters": {
    background: "var(--color-subtle)",
    color: "var(--color-muted)",
    borderColor: "var(--color-line)",
  },
  ".cm-tooltip": { background: "var(--color-raised)", borderColor: "var(--color-line-strong)" },
});

/** Marks a change that came from `value`, and so need not be reported back. */
const fromOutside = Annotation.define<boolean>();

interface CodeFieldProps {
  label: string;
  field: string;
  language: keyof typeof languages;
  value: string;
  onChange: (value: string) => void;
  tall?: boolean;
}

/** Source with line numbers, and each problem marked where it is. */
export default function CodeField({
  label,
  field,
  language,
  value,
  onChange,
  tall,
}: CodeFieldProps): ReactNode {
  const editor = useEditor();
  // Sample data can be tried out on a template that cannot be saved.
  const readOnly = editor.readOnly && language !== "json";
  const parent = useRef<HTMLDivElement>(null);
  const view = useRef<EditorView>(null);
  const report = useEffectEvent(onChange);
  const problems = useProblems(field, (problem) => {
    view.current?.dispatch({
      selection: { anchor: offsetOf(problem, view.current.state.doc.toString()) },
      scrollIntoView: true,
    });
    view.current?.focus();
  });

  const firstValue = useEffectEvent(() => value);
  useEffect(() => {
    const created = new EditorView({
      parent: parent.current ?? undefined,
      doc: firstValue(),
      extensions: [
        languages[language](),
        syntaxHighlighting(colours),
        theme,
        lintGutter(),
        lineNumbers(),
        history(),
        keymap.of([...defaultKeymap, ...historyKeymap]),
        EditorView.lineWrapping,
        EditorState.readOnly.of(readOnly),
        EditorView.contentAttributes.of({ "aria-label": label, tabindex: "0" }),
        EditorView.updateListener.of(({ docChanged, transactions, state }) => {
          if (docChanged && !transactions.some((change) => change.annotation(fromOutside)))
            flushSync(() => report(state.doc.toString()));
        }),
      ],
    });
    view.current = created;
    return () => created.destroy();
  }, [language, label, readOnly]);

  useEffect(() => {
    const shown = view.current?.state.doc;
    if (!shown || shown.toString() === value) return;
    view.current?.dispatch({
      changes: { from: 0, to: shown.length, insert: value },
      annotations: fromOutside.of(true),
    });
  }, [value]);

  // As text, so that marks are placed when they change, and otherwise move with what is typed.
  const marks = JSON.stringify(problems.filter(({ line }) => line !== undefined));
  useEffect(() => {
    if (!view.current) return;
    const source = view.current.state.doc.toString();
    const diagnostics = (JSON.parse(marks) as Problem[]).map((problem) => {
      const from = offsetOf(problem, source);
      const length = /^(\{[{%]\s*)?\S*/.exec(source.slice(from, from + 200))?.[0].length ?? 0;
      return { from, to: from + length, severity: problem.severity, message: problem.message };
    });
    view.current.dispatch(setDiagnostics(view.current.state, diagnostics));
  }, [marks]);

  function insert(text: string): void {
    view.current?.dispatch(view.current.state.replaceSelection(text));
    view.current?.focus();
  }

  return (
    <div dir="ltr" className="flex min-w-0 flex-col gap-1.5 text-left">
      <div className="relative overflow-clip rounded-md border border-line-strong bg-surface focus-within:border-accent">
        <div ref={parent} className={tall ? "[--code-height:22rem]" : "[--code-height:4rem]"} />
        {language !== "json" && (
          <VariablePicker onInsert={insert} className="absolute top-1 right-1 bg-surface" />
        )}
      </div>
      <FieldProblems problems={problems} />
    </div>
  );
}
