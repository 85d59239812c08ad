"use client";

import { type ReactNode, useRef } from "react";
import { cn } from "#app/_ui/cn.ts";
import { Field } from "#app/_ui/form.tsx";
import { Input, Textarea } from "#app/_ui/inputs.tsx";
import { directionOf } from "#emails/words.ts";
import { useEditor, useProblems } from "./context.ts";
import { FieldProblems } from "./problem-list.tsx";
import { isError, offsetOf } from "./problems.ts";
import { VariablePicker } from "./variable-picker.tsx";

interface LiquidFieldProps {
  label: string;
  /** Its path in the definition. */
  field: string;
  value?: string;
  onChange: (value: string) => void;
  hint?: ReactNode;
  placeholder?: string;
  optional?: boolean;
  /** Given, it takes several lines. */
  rows?: number;
  /** An address or a condition, which runs left to right in any language. */
  technical?: boolean;
  /** Tidies the value as focus leaves. */
  complete?: (value: string) => string;
  hidePicker?: boolean;
}

/** Text that may hold Liquid, with the variable picker and its own problems. */
export function LiquidField(props: LiquidFieldProps): ReactNode {
  const { label, field, value = "", onChange, hint, optional, rows, technical, complete } = props;
  const { locale, readOnly } = useEditor();
  const input = useRef<HTMLInputElement & HTMLTextAreaElement>(null);
  const problems = useProblems(field, (problem) => {
    input.current?.focus();
    input.current?.setSelectionRange(offsetOf(problem, value), offsetOf(problem, value));
  });

  function insert(liquid: string): void {
    const element = input.current;
    if (!element) return;
    element.focus();
    element.setRangeText(liquid, element.selectionStart ?? 0, element.selectionEnd ?? 0, "end");
    onChange(element.value);
  }

  const Control = rows ? Textarea : Input;
  return (
    <Field
      label={label}
      optional={optional}
      hint={problems.length > 0 ? <FieldProblems problems={problems} /> : hint}
    >
      <div className="relative flex">
        <Control
          ref={input}
          rows={rows}
          value={value}
          readOnly={readOnly}
          placeholder={props.placeholder}
          autoComplete="off"
          lang={locale}
          dir={technical ? "ltr" : directionOf(locale) === "rtl" ? "rtl" : "auto"}
          spellCheck={!technical}
          aria-invalid={problems.some(isError)}
          className={cn("read-only:bg-subtle", !props.hidePicker && "pr-9")}
          onChange={(event) => onChange(event.target.value)}
          onBlur={() => complete && !readOnly && complete(value) !== value && onChange(complete(value))}
        />
        {!props.hidePicker && <VariablePicker onInsert={insert} className="absolute top-0.5 right-0.5" />}
      </div>
    </Field>
  );
}
