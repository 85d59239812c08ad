import type { ReactNode } from "react";
import { inWords } from "#server/platform/text/field-words.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import type { Clash } from "#server/platform/base/three-way.ts";
import { Radio } from "./inputs.tsx";

/** Names a field, given its dotted path. */
export type Label = (field: string) => string;

/** How a form's fields read to its user. Where either gives nothing, the field's own name and value are shown. */
export interface Wording {
  label?: (field: string) => string | undefined;
  describe?: (field: string, value: unknown) => string | undefined;
}

const plainLabel: Label = (field) => inWords(field.replace(/^config\./, "").replaceAll(".", " "));

function inText(value: unknown): string {
  if (typeof value === "boolean") return value ? "On" : "Off";
  if (Array.isArray(value)) return value.map(inText).join(value.some(isRecord) ? "\n" : ", ");
  if (isRecord(value)) {
    const filled = Object.entries(value).filter(([, member]) => inText(member) !== "");
    return filled.map(([name, member]) => `${plainLabel(name)}: ${inText(member)}`).join(", ");
  }
  return typeof value === "string" || (typeof value === "number" && !Number.isNaN(value))
    ? String(value)
    : "";
}

const longest = 300;
const context = 40;

/** Of a long text, the part where it begins to differ from the other. */
function excerpt(value: unknown, other: unknown): string {
  const [text, rival] = [Array.from(inText(value)), Array.from(inText(other))];
  const differs = text.findIndex((letter, index) => letter !== rival[index]);
  const start = text.length > longest ? Math.max(0, (differs < 0 ? text.length : differs) - context) : 0;
  const part = text.slice(start, start + longest).join("");
  return `${start > 0 ? "…" : ""}${part}${start + longest < text.length ? "…" : ""}` || "Nothing";
}

interface ClashesProps extends Wording {
  clashes: Clash[];
  onChoose: (field: string, yields: boolean) => unknown;
}

/** The two values of each field, to choose between. */
export function Clashes({ clashes, label, describe, onChoose }: ClashesProps): ReactNode {
  const described = clashes.map(({ field, mine, theirs }) => ({
    field,
    mine: describe?.(field, mine) ?? mine,
    theirs: describe?.(field, theirs) ?? theirs,
  }));
  return (
    <div className="flex flex-col gap-3">
      <p>Choose which to keep. All the other changes, theirs and yours, are kept.</p>
      {described.map(({ field, mine, theirs }) => (
        <fieldset
          key={field}
          className="flex min-w-0 flex-col gap-2 rounded-lg border p-3 wrap-anywhere whitespace-pre-wrap text-ink"
        >
          <legend className="px-1 font-medium">{label?.(field) ?? plainLabel(field)}</legend>
          <Radio
            name={`clash.${field}`}
            label="Yours"
            hint={excerpt(mine, theirs)}
            defaultChecked
            onChange={() => onChoose(field, false)}
          />
          <Radio
            name={`clash.${field}`}
            label="Theirs"
            hint={excerpt(theirs, mine)}
            onChange={() => onChoose(field, true)}
          />
        </fieldset>
      ))}
    </div>
  );
}
