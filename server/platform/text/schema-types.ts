// The document as TypeScript. This file is pure, so the build and the console may use it too.
import { json, type Listed, nameOf, type Schema, successOf } from "./openapi.ts";

/** What is sent may be a `Date` or a read-only array, since it goes through `JSON.stringify`. */
export type Direction = "sent" | "received";

function indent(text: string): string {
  return text.replaceAll(/^(?=.)/gm, "  ");
}

/** An object type with these members, each of which ends with its semicolon. */
export function block(members: string[]): string {
  return `{\n${indent(members.join("\n"))}\n}`;
}

export function member(name: string, type: string, { optional = false, description = "" } = {}): string {
  const comment = description && `/** ${description.replaceAll("*/", "* /")} */\n`;
  return `${comment}${/^[a-z_$][\w$]*$/i.test(name) ? name : JSON.stringify(name)}${optional ? "?" : ""}: ${type};`;
}

function objectType(schema: Schema, direction: Direction): string {
  const { properties = {}, required = [], additionalProperties: rest, propertyNames } = schema;
  const members = Object.entries(properties).map(([name, field]) =>
    member(name, typeOf(field, direction), {
      optional: !required.includes(name),
      description: field.description,
    }),
  );
  if (members.length > 0) return block(rest ? [...members, "[name: string]: unknown;"] : members);
  if (!rest) return "Record<string, never>";
  const names =
    propertyNames && (propertyNames.$ref ?? propertyNames.enum) ? typeOf(propertyNames, direction) : "string";
  const record = `Record<${names}, ${rest === true ? "unknown" : typeOf(rest, direction)}>`;
  return names === "string" || required.length > 0 ? record : `Partial<${record}>`;
}

export function typeOf(schema: Schema, direction: Direction): string {
  const union = (types: string[]): string => [...new Set(types)].join(" | ");
  const choices = schema.anyOf ?? schema.oneOf;
  const values = "const" in schema ? [schema.const] : schema.enum;
  if (schema.$ref) return `Schemas[${JSON.stringify(nameOf(schema.$ref))}]`;
  if (choices) return union(choices.map((choice) => typeOf(choice, direction)));
  if (schema.allOf) return schema.allOf.map((part) => `(${typeOf(part, direction)})`).join(" & ");
  if (values) return union(values.map((value) => JSON.stringify(value)));
  if (schema.not?.type === "null") return "NonNullable<unknown>";
  if (Array.isArray(schema.type))
    return union(schema.type.map((type) => typeOf({ ...schema, type }, direction)));
  switch (schema.type) {
    case undefined:
      return "unknown";
    case "integer":
      return "number";
    case "string":
      return schema.format === "date-time" && direction === "sent" ? "string | Date" : "string";
    case "object":
      return objectType(schema, direction);
    case "array": {
      if (schema.prefixItems)
        return `[${schema.prefixItems.map((item) => typeOf(item, direction)).join(", ")}]`;
      const item = typeof schema.items === "object" ? typeOf(schema.items, direction) : "unknown";
      return `${direction === "sent" ? "ReadonlyArray" : "Array"}<${item}>`;
    }
    default:
      return schema.type;
  }
}

/** The method of `belfry/client` that calls it. */
export function clientVerbOf(endpoint: Listed): string {
  const [, { content }] = successOf(endpoint);
  if (content && !content[json]) return "download";
  return endpoint.requestBody && !endpoint.requestBody.content[json]
    ? "upload"
    : endpoint.method.toLowerCase();
}
