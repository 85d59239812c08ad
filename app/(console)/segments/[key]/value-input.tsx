"use client";

import { X } from "lucide-react";
import { type ReactNode, use, useId } from "react";
import { Input, Select, Textarea } from "#app/_ui/inputs.tsx";
import { NumberInput } from "#app/_ui/number-input.tsx";
import { attributeName, type Condition, filterLimits } from "#server/audience/segments/filter.ts";
import { namesFor } from "#server/audience/segments/describe.ts";
import type { DraftCondition } from "../draft.ts";
import { BuilderContext } from "./builder-context.ts";

interface ValueInputProps {
  draft: DraftCondition;
  onChange: (value: Condition["value"]) => void;
}

const examples: Record<string, string> = { locale: "fr, or fr-CA", timeZone: "Europe/Paris" };
const yesOrNo = [
  { value: "true", label: "yes" },
  { value: "false", label: "no" },
];

/** Values typed on one line have commas between them. A pasted column has one on each line. */
function splitValues(text: string): string[] {
  return text
    .split(text.includes("\n") ? "\n" : ",")
    .map((item) => item.trim())
    .filter(Boolean);
}

function Choices({ draft: { entry, condition }, onChange }: ValueInputProps): ReactNode {
  const names = namesFor(entry, use(BuilderContext).catalogue);
  const chosen = [condition.value ?? []].flat().map(String);
  const change = (keys: string[]): void =>
    onChange(keys.length === 0 ? undefined : keys.map((key) => (entry === "campaigns" ? Number(key) : key)));
  const offered = [...names]
    .filter(([key]) => !chosen.includes(key))
    .map(([value, label]) => ({ value, label }));
  const noun = entry === "lists" ? "list" : "campaign";
  return (
    <>
      {chosen.map((key) => (
        <button
          key={key}
          type="button"
          aria-label={`Remove ${names.get(key) ?? key}`}
          className="flex h-8 items-center justify-between gap-2 rounded-md bg-accent-soft pr-2 pl-2.5 font-medium"
          onClick={() => change(chosen.filter((other) => other !== key))}
        >
          <span className="truncate">{names.get(key) ?? key}</span>
          <X className="size-3.5 text-muted" />
        </button>
      ))}
      {(offered.length > 0 || chosen.length === 0) && (
        <Select value="" options={offered} onChange={(event) => change([...chosen, event.target.value])}>
          <option value="">
            {chosen.length > 0
              ? `or another ${noun}…`
              : names.size > 0
                ? `Choose a ${noun}…`
                : `No ${noun}s yet`}
          </option>
        </Select>
      )}
    </>
  );
}

function Text({ draft: { condition }, onChange }: ValueInputProps): ReactNode {
  const listId = useId();
  const known = use(BuilderContext).catalogue?.attributes.find(
    ({ name }) => name === attributeName(condition.field),
  );
  return (
    <>
      <Input
        list={listId}
        autoComplete="off"
        maxLength={filterLimits.text}
        placeholder={examples[condition.field]}
        defaultValue={String(condition.value ?? "")}
        onChange={(event) => onChange(event.target.value.trim())}
      />
      <datalist id={listId}>
        {known?.suggestions.map((value) => (
          <option key={value}>{value}</option>
        ))}
      </datalist>
    </>
  );
}

/** Its inputs keep their own text, which may be half typed, so give it a new `key` when the entry changes. */
export function ValueInput(props: ValueInputProps): ReactNode {
  const { draft, onChange } = props;
  const { value = "" } = draft.condition;
  const numberInput = (
    <NumberInput
      decimal={draft.entry !== "days"}
      min={draft.entry === "days" ? 0 : -Infinity}
      value={typeof value === "number" ? value : undefined}
      onChange={(number) => onChange(number === null || Number.isNaN(number) ? undefined : number)}
    />
  );
  switch (draft.entry) {
    case "number":
      return numberInput;
    case "days":
      return <div className="flex items-center gap-2 text-muted [&>input]:w-24">{numberInput} days</div>;
    case "date":
      return (
        <Input
          type={String(value).includes("T") ? "text" : "date"}
          max="9998-12-31"
          defaultValue={String(value)}
          onChange={(event) => onChange(event.target.value)}
        />
      );
    case "boolean":
      return (
        <Select
          options={yesOrNo}
          value={String(value)}
          onChange={(event) => onChange(event.target.value === "true")}
        />
      );
    case "texts":
      return (
        <Textarea
          rows={2}
          placeholder="One on each line, or with commas"
          defaultValue={[value].flat().join("\n")}
          onChange={(event) => onChange(splitValues(event.target.value))}
        />
      );
    case "lists":
    case "campaigns":
      return <Choices {...props} />;
    default:
      return <Text {...props} />;
  }
}
