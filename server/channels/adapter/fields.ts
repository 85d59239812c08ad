import { z } from "zod";
import type { Adapter } from "./adapter.ts";

const fieldMetaSchema = z.object({
  label: z.string(),
  help: z.string().optional(),
  /** The heading of an optional feature that it belongs to. */
  section: z.string().optional(),
  example: z.string().optional(),
  /** Never returned, and kept when an update leaves it out. */
  secret: z.boolean().optional(),
  /** It decides where or how its section's secrets travel, so changing it discards the stored ones. */
  bindsSecrets: z.boolean().optional(),
  /** Of a secret: the fields of other sections that decide where it travels. */
  alsoBoundBy: z.array(z.string()).optional(),
  /** An optional secret whose loss would go unnoticed: in place of discarding it, an update must give it again or `null`. */
  vital: z.boolean().optional(),
  multiline: z.boolean().optional(),
  /** Most people never need it. */
  advanced: z.boolean().optional(),
});

export const fieldSchema = fieldMetaSchema.extend({
  name: z.string(),
  kind: z.enum(["text", "number", "choice"]),
  required: z.boolean(),
  choices: z.array(z.string()).optional(),
  default: z.union([z.string(), z.number()]).optional(),
});
export type Field = z.output<typeof fieldSchema>;

type FieldMeta = z.output<typeof fieldMetaSchema>;
const metas = new WeakMap<z.ZodType, FieldMeta>();

/** Declares one field of an adapter's config. */
export function field<Schema extends z.ZodType>(schema: Schema, meta: FieldMeta): Schema {
  metas.set(schema, meta);
  return schema;
}

export function fieldsOf(adapter: Adapter): Field[] {
  return Object.entries(adapter.configSchema.shape).map(([name, schema]) => {
    const json = z.toJSONSchema(schema, { io: "input", unrepresentable: "any" });
    return fieldSchema.parse({
      ...metas.get(schema),
      name,
      kind: json.enum ? "choice" : json.type === "number" || json.type === "integer" ? "number" : "text",
      required: !schema.safeParse(undefined).success,
      choices: json.enum,
      default: json.default,
    });
  });
}
