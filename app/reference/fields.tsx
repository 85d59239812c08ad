"use client";

import { ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import { follow, nameOf, type Schema } from "#server/platform/text/openapi.ts";
import { Code } from "../_ui/copy.tsx";
import { formatNumber } from "../_ui/format.ts";
import { Inline } from "./prose.tsx";

type Components = Record<string, Schema>;

/** What a value may be, with references followed and unions spread out. */
function formsOf(components: Components, given: Schema): Schema[] {
  const schema = follow(components, given);
  return (schema.anyOf ?? schema.oneOf)?.flatMap((choice) => formsOf(components, choice)) ?? [schema];
}

/** A list's items, or a map's values. */
function membersOf({ items, additionalProperties }: Schema): Schema | undefined {
  const members = items ?? additionalProperties;
  return typeof members === "object" && Object.keys(members).length > 0 ? members : undefined;
}

function typeName(schema: Schema): string {
  const choices = schema.anyOf ?? schema.oneOf;
  const members = membersOf(schema);
  if (schema.$ref) return nameOf(schema.$ref);
  if (choices) return [...new Set(choices.map(typeName))].join(" or ");
  if (members) return `${schema.items ? "list" : "map"} of ${typeName(members)}`;
  return schema.format === "date-time" ? "time" : [schema.type ?? "any"].flat().join(" or ");
}

/** The forms of a value, or of its members, that `has` something to show. */
function innermost(components: Components, schema: Schema, has: (form: Schema) => unknown): Schema[] {
  return formsOf(components, schema).flatMap((form) => {
    const members = membersOf(form);
    return has(form) ? [form] : members ? innermost(components, members, has) : [];
  });
}

function limitsOf({ minimum, maximum, maxLength, maxItems }: Schema): string[] {
  const range = minimum !== undefined && maximum !== undefined && maximum < 2 ** 31 - 1;
  return [
    range && `${minimum} to ${formatNumber(maximum)}`,
    maxLength && `up to ${formatNumber(maxLength)} characters`,
    maxItems && `up to ${formatNumber(maxItems)} items`,
  ].filter((text) => typeof text === "string");
}

/** Names one of a union's forms by the field that tells it from the others. */
function formName({ properties = {} }: Schema): string {
  const tag = Object.entries(properties).find(([, field]) => "const" in field);
  return tag
    ? `${tag[0]}: ${JSON.stringify(tag[1].const)}`
    : `{ ${Object.keys(properties).slice(0, 3).join(", ")} }`;
}

interface FieldsProps {
  components: Components;
  schema: Schema;
  /** A request marks what is required, and an answer what may be absent. */
  side: "request" | "answer";
}

/** Its fields are drawn only once it is open, since a filter holds filters. */
function Nested({
  label,
  open: initially,
  ...props
}: FieldsProps & { label: ReactNode; open: boolean }): ReactNode {
  const [open, setOpen] = useState(initially);
  return (
    <div className="mt-1.5">
      <button
        type="button"
        aria-expanded={open}
        className="group flex min-h-6 items-center gap-1 text-left text-xs font-medium text-muted hover:text-ink"
        onClick={() => setOpen(!open)}
      >
        <ChevronRight className="size-3.5 transition-transform group-aria-expanded:rotate-90" />
        {label}
      </button>
      {open && (
        <div className="mt-1 ml-1.5 border-l pl-4">
          <Fields {...props} />
        </div>
      )}
    </div>
  );
}

function Field({ name, required, ...props }: FieldsProps & { name: string; required: boolean }): ReactNode {
  const { components, schema, side } = props;
  const own = follow(components, schema);
  const values = innermost(components, schema, (form) => form.enum ?? form.const).flatMap(
    (form) => form.enum ?? [form.const],
  );
  const objects = innermost(components, schema, (form) => form.properties);
  const byDefault =
    typeof own.default === "object" || own.default === undefined
      ? []
      : [`default ${JSON.stringify(own.default)}`];
  const notes =
    side === "request" ? [...byDefault, ...formsOf(components, schema).slice(0, 1).flatMap(limitsOf)] : [];
  return (
    <li className="py-3">
      <div className="flex flex-wrap items-baseline gap-x-2.5 gap-y-0.5">
        <span className="font-mono font-semibold wrap-anywhere">{name}</span>
        <span className="text-xs text-muted">{[typeName(schema), ...notes].join(" · ")}</span>
        {side === "request" && required && <span className="text-xs font-medium text-accent">required</span>}
        {side === "answer" && !required && <span className="text-xs text-muted italic">may be absent</span>}
      </div>
      {own.description && (
        <p className="mt-1 text-muted">
          <Inline text={own.description} />
        </p>
      )}
      {values.length > 0 && (
        <p className="mt-1.5 flex flex-wrap gap-1">
          {[...new Set(values)].map((value) => (
            <Code key={String(value)}>{String(value)}</Code>
          ))}
        </p>
      )}
      {objects.map((object, index) => (
        <Nested
          key={index}
          {...props}
          schema={object}
          open={side === "answer" && name === "data"}
          label={
            objects.length > 1 ? <span className="font-mono">{formName(object)}</span> : `Fields of ${name}`
          }
        />
      ))}
    </li>
  );
}

export function Fields(props: FieldsProps): ReactNode {
  const { properties = {}, required = [] } = follow(props.components, props.schema);
  return (
    <ul className="divide-y">
      {Object.entries(properties).map(([name, schema]) => (
        <Field key={name} {...props} name={name} schema={schema} required={required.includes(name)} />
      ))}
    </ul>
  );
}
