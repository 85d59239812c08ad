"use client";

import { X } from "lucide-react";
import { type ReactNode, use, useState } from "react";
import { IconButton } from "#app/_ui/button.tsx";
import { Field } from "#app/_ui/form.tsx";
import { Input, Select } from "#app/_ui/inputs.tsx";
import { attributeName, type BuiltInField, problemWith } from "#server/audience/segments/filter.ts";
import { conditionFor, type DraftCondition } from "../draft.ts";
import { fieldNames, type Test, testsFor } from "#server/audience/segments/describe.ts";
import { BuilderContext, type Catalogue } from "./builder-context.ts";
import { ValueInput } from "./value-input.tsx";

const fieldGroups: Record<string, BuiltInField[]> = {
  Recipient: ["email", "phone", "name", "locale", "timeZone", "id", "createdAt"],
  Consent: ["list", "leftMarketing"],
  Engagement: ["received", "opened", "clicked"],
};
/** The catalogue comes from a sample, so a rare attribute has to be named by hand. */
const otherAttribute = "attributes.";
const headingByKind = { text: "Text", number: "Number", date: "Date", boolean: "Yes or no" };

const idOf = ({ entry, op }: Pick<Test, "entry" | "op">): string => `${entry} ${op}`;

function firstTest(field: string, catalogue: Catalogue | undefined): Test {
  const kind = catalogue?.attributes.find(({ name }) => name === attributeName(field))?.kind;
  const groups = testsFor(field);
  return (groups[headingByKind[kind ?? "text"]] ?? Object.values(groups).flat())[0] as Test;
}

function options(entries: [value: string, label: string][]): ReactNode {
  return entries.map(([value, label]) => (
    <option key={value} value={value}>
      {label}
    </option>
  ));
}

interface ConditionRowProps {
  draft: DraftCondition;
  isNew: boolean;
  onChange: (draft: DraftCondition) => void;
  onRemove: () => void;
}

export function ConditionRow({ draft, isNew, onChange, onRemove }: ConditionRowProps): ReactNode {
  const { catalogue, showProblems } = use(BuilderContext);
  const [naming, setNaming] = useState(false);
  const { condition, entry } = draft;
  const { field } = condition;
  const name = attributeName(field);
  const attributes = [
    ...new Set([
      ...(catalogue?.attributes.map((known) => known.name) ?? []),
      ...(name && !naming ? [name] : []),
    ]),
  ];
  const groups = testsFor(field);
  const problem = showProblems ? problemWith(condition) : undefined;

  function chooseField(chosen: string): void {
    setNaming(chosen === otherAttribute);
    onChange({ ...draft, ...conditionFor(chosen, firstTest(chosen, catalogue)) });
  }

  function chooseTest(id: string): void {
    const test = Object.values(groups)
      .flat()
      .find((candidate) => idOf(candidate) === id) as Test;
    const keepsValue = test.entry === entry;
    onChange({
      ...draft,
      ...(keepsValue ? { condition: { ...condition, op: test.op } } : conditionFor(field, test)),
    });
  }

  return (
    <div role="group" aria-label="Condition" className="flex items-start gap-1">
      <div className="grid min-w-0 flex-1 items-start gap-2 md:grid-cols-3">
        <div className="flex min-w-0 flex-col gap-2">
          <Field hideLabel label="Field" error={problem && !field ? "Choose a field." : undefined}>
            <Select
              autoFocus={isNew}
              value={naming ? otherAttribute : field}
              onChange={(event) => chooseField(event.target.value)}
            >
              {!field && <option value="">Choose a field…</option>}
              {Object.entries(fieldGroups).map(([label, fields]) => (
                <optgroup key={label} label={label}>
                  {options(fields.map((builtIn) => [builtIn, fieldNames[builtIn]]))}
                </optgroup>
              ))}
              <optgroup label="Attributes">
                {options(attributes.map((known) => [otherAttribute + known, known]))}
                <option value={otherAttribute}>Another attribute…</option>
              </optgroup>
            </Select>
          </Field>
          {naming && (
            <Field
              hideLabel
              label="Attribute"
              error={problem?.part === "field" ? "Name the attribute." : undefined}
            >
              <Input
                placeholder="Its name"
                onChange={(event) =>
                  onChange({
                    ...draft,
                    condition: { ...condition, field: otherAttribute + event.target.value.trim() },
                  })
                }
              />
            </Field>
          )}
        </div>
        {field && (
          <Field hideLabel label="Comparison">
            <Select
              value={idOf({ entry, op: condition.op })}
              onChange={(event) => chooseTest(event.target.value)}
            >
              {Object.entries(groups).map(([label, tests]) => {
                const choices = options(tests.map((test) => [idOf(test), test.label]));
                return label ? (
                  <optgroup key={label} label={label}>
                    {choices}
                  </optgroup>
                ) : (
                  choices
                );
              })}
            </Select>
          </Field>
        )}
        {field && entry !== "none" && (
          <Field hideLabel label="Value" error={problem?.part === "value" ? problem.message : undefined}>
            <ValueInput
              key={`${naming || field} ${entry}`}
              draft={draft}
              onChange={(value) => onChange({ ...draft, condition: { ...condition, value } })}
            />
          </Field>
        )}
      </div>
      <IconButton icon={X} label="Remove condition" onClick={onRemove} />
    </div>
  );
}
