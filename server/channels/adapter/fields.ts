import { z } from "zod";
import type { Adapter } from "./adapter.ts";
import { senderProblem } from "../messages/mailbox.ts";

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

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Text that has this pattern once the space around it is dropped. */
export function matching(pattern: RegExp, error: string): z.ZodString {
  return z.string().trim().regex(pattern, error);
}

/** A key as pasted, which must fit in a header. */
export const tokenSchema = (): z.ZodString =>
  matching(/^[!-~]{1,2000}$/, "Paste the value alone, with no spaces.");

/** A check from a function that says what is wrong with a text. */
export function refusing(problemOf: (text: string) => string | undefined): z.core.$ZodCheck<string> {
  return z.refine<string>((text) => !problemOf(text), { error: ({ input }) => problemOf(input as string) });
}

export const fromField = field(z.string().trim().max(500).check(refusing(senderProblem)), {
  label: "Sender",
  example: "Shop <hello@example.com>",
  help: "Used when neither the send, the template nor the workspace names one.",
});

export const baseUrlField = field(
  z
    .url({ protocol: /^https?$/, error: "Use an http or https address.", abort: true })
    .refine((url) => !/[@?#]/.test(url), "Leave out any user, password, query or fragment.")
    .overwrite((url) => url.replace(/\/+$/, ""))
    .optional(),
  {
    label: "API address",
    help: "Only for a regional endpoint, a gateway or an emulator.",
    bindsSecrets: true,
    advanced: true,
  },
);

export function timeoutField(defaultSeconds: number): z.ZodDefault<z.ZodNumber> {
  return field(z.number("Use a number.").min(0.05).max(300).default(defaultSeconds), {
    label: "Time-out in seconds",
    help: "How long to wait for an answer.",
    advanced: true,
  });
}
