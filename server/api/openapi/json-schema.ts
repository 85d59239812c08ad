import { z } from "zod";
import { nameOf, refTo, type Schema } from "#server/platform/text/openapi.ts";

type Side = "request" | "answer";
type Names = Map<z.core.$ZodType, string>;

/** Zod's own descriptions, with the names that make a schema a component. */
class Naming extends z.core.$ZodRegistry<z.GlobalMeta> {
  private readonly names: Names;

  constructor(names: Names) {
    super();
    this.names = names;
  }

  override get(schema: z.core.$ZodType): z.GlobalMeta | undefined {
    const id = this.names.get(schema);
    return id ? { ...z.globalRegistry.get(schema), id } : z.globalRegistry.get(schema);
  }
}

function mayBeAbsent(field: unknown): boolean {
  if (field instanceof z.ZodPipe) return mayBeAbsent(field.out);
  const wraps =
    field instanceof z.ZodNullable || field instanceof z.ZodReadonly || field instanceof z.ZodLazy;
  return wraps ? mayBeAbsent(field.unwrap()) : field instanceof z.ZodOptional;
}

function tidy(schema: Schema, source: z.core.$ZodTypes, side: Side): void {
  // What a format or JavaScript's integers imply is noise to a reader.
  if (schema.format) delete schema.pattern;
  if (schema.maximum === Number.MAX_SAFE_INTEGER) delete schema.maximum;
  if (schema.minimum === Number.MIN_SAFE_INTEGER) delete schema.minimum;
  if (Object.keys(schema.propertyNames ?? {}).join() === "type") delete schema.propertyNames;
  if (side === "request" || !(source instanceof z.ZodObject)) return;
  // In an answer, every default has been filled in.
  const fields = Object.entries<unknown>(source.shape);
  schema.required = fields.flatMap(([name, field]) => (mayBeAbsent(field) ? [] : name));
}

/**
 * The JSON Schema of each of `sources`, and of the named ones among and within them. Answers are described
 * by what their schemas accept, too: that is plain JSON, and leaves objects open to new fields.
 */
export function toJsonSchemas(
  sources: z.ZodType[],
  names: Names,
  side: Side,
): { schemas: Map<z.ZodType, Schema>; components: Record<string, Schema> } {
  const together = z.toJSONSchema(z.object(Object.fromEntries(sources.entries())), {
    io: "input",
    metadata: new Naming(names),
    override: ({ jsonSchema, zodSchema }) => tidy(jsonSchema as Schema, zodSchema, side),
  });
  const { properties, $defs = {} } = together as Record<string, Record<string, Schema>>;
  const named = new Set(names.values());
  // Zod repeats a named schema beside a reference to it, and gives names of its own to the parts of a cycle.
  const link = (schema: Schema = {}): Schema =>
    JSON.parse(JSON.stringify(schema), (_key, value: Schema | null) => {
      if (typeof value?.$ref !== "string") return value;
      const name = nameOf(value.$ref);
      if (!named.has(name)) return link($defs[name]);
      return { ...refTo("schemas", name), description: value.description, default: value.default };
    }) as Schema;
  return {
    schemas: new Map(sources.map((source, index) => [source, link(properties?.[index])])),
    components: Object.fromEntries(
      [...named].flatMap((name) => (name in $defs ? [[name, link($defs[name])]] : [])),
    ),
  };
}
