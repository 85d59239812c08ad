import { z } from "zod";
import { field, timeoutField, tokenSchema } from "../adapter/fields.ts";
import { parseJson } from "../adapter/http.ts";
import { conditionPattern, pathPattern, tidyRule } from "./rules.ts";
import { jsonTemplate, linesOf, namesIn, placeholders, type Values } from "./template.ts";

const inHeaders = ["deliveryId", "traceId", "secret"];

function using(allowed: readonly string[]): (source: string, check: z.RefinementCtx) => void {
  return (source, check) => {
    const unknown = namesIn(source).find((name) => !allowed.includes(name));
    if (unknown) check.addIssue(`There is no {{ ${unknown} }} here. Use one of: ${allowed.join(", ")}.`);
  };
}

export function headersIn(text = ""): [name: string, value: string][] {
  return linesOf(text).map((line) => {
    const colon = line.indexOf(":");
    return [line.slice(0, colon).trim().toLowerCase(), line.slice(colon + 1).trim()];
  });
}

const headersSchema = z
  .union(
    [z.string(), z.record(z.string(), z.string().regex(/^[ -~]*$/))],
    "Give a header on each line, or an object.",
  )
  .transform((given) =>
    typeof given === "string"
      ? given
      : Object.entries(given)
          .map((pair) => pair.join(": "))
          .join("\n"),
  )
  .refine(
    (text) => text.length <= 8000 && linesOf(text).every((line) => /^[\w-]+ *: *[!-~][ -~]*$/.test(line)),
    "Write each header on its own line, as Name: value.",
  )
  .refine(
    (text) =>
      !headersIn(text).some(([name]) => /^(?:content-length|transfer-encoding|connection)$/.test(name)),
    "Belfry sets Content-Length, Transfer-Encoding and Connection itself.",
  )
  .superRefine(using(inHeaders));

const urlSchema = z
  .string()
  .trim()
  .max(2000)
  .refine((url) => /^https?:\/\/[^/?#{}@]+(?:[/?][^#]*)?$/i.test(url) && URL.canParse(url), {
    error: "Use an http or https address, with no user, password or placeholder in its host.",
  })
  .superRefine(using(placeholders));

const bodySchema = z
  .union([z.string(), z.record(z.string(), z.unknown()), z.array(z.unknown())], "Give text, or JSON.")
  .transform((given) =>
    typeof given === "string" ? given.trim().replaceAll("\r\n", "\n") : JSON.stringify(given),
  )
  .refine((text) => text.length <= 20_000, "Use at most 20,000 characters.")
  .superRefine(using(placeholders));

const path = (): z.ZodString =>
  z.string().max(200).overwrite(tidyRule).regex(pathPattern, "Use a path such as messages.0.id.");
const condition = (): z.ZodString =>
  z.string().max(500).overwrite(tidyRule).regex(conditionPattern, "Write it as path = value, value.");

const shape = {
  channel: field(z.enum(["sms", "push"]), { label: "Channel" }),
  method: field(z.enum(["POST", "PUT", "GET"]).default("POST"), { label: "Method" }),
  url: field(urlSchema, {
    label: "Address",
    example: "https://gateway.example/v1/messages",
    help: "Its path and query may hold placeholders.",
    bindsSecrets: true,
  }),
  format: field(z.enum(["json", "form"]).default("json"), { label: "Body format" }),
  // It could put the secret into the text of a message to oneself.
  body: field(bodySchema.optional(), {
    label: "Body",
    example: '{"to": "{{ to }}", "text": "{{ body }}"}',
    help: `Belfry fills in and escapes ${placeholders.map((name) => `{{ ${name} }}`).join(", ")}.`,
    multiline: true,
    bindsSecrets: true,
  }),
  headers: field(headersSchema.optional(), {
    label: "Headers",
    example: "Authorization: Bearer …",
    help: "One on each line.",
    secret: true,
    vital: true,
    multiline: true,
  }),
  secret: field(tokenSchema().optional(), {
    label: "Secret",
    help: "For a key that belongs in the address or the body, which anyone on the team can read: write {{ secret }} there.",
    secret: true,
  }),
  webhookSecret: field(tokenSchema().min(16, "Use at least 16 characters.").optional(), {
    label: "Webhook secret",
    help: "Choose one, if the gateway can report deliveries.",
    secret: true,
    vital: true,
  }),
  messageIdPath: field(path().optional(), {
    label: "Message id in the answer",
    example: "messages.0.id",
    advanced: true,
  }),
  acceptedWhen: field(condition().optional(), {
    label: "Accepted only when",
    example: "messages.0.status = 0",
    help: "For a gateway that answers 200 to what it refuses.",
    advanced: true,
  }),
  deadAddressWhen: field(condition().optional(), {
    label: "The address is dead when",
    example: "error.code = invalid_number, landline",
    help: "The number is then suppressed, or the device removed.",
    advanced: true,
  }),
  reportStatusPath: field(path().default("status"), { label: "Status in a report", advanced: true }),
  reportIdPath: field(path().default("deliveryId"), { label: "Delivery id in a report", advanced: true }),
  timeoutSeconds: timeoutField(15),
};

const sample = Object.fromEntries(placeholders.map((name) => [name, 'a "text"'])) as Values;

export const configSchema = z.strictObject(shape).superRefine((config, check) => {
  const { url, body = "", headers = "" } = config;
  const used = new Set([url, body, headers].flatMap(namesIn));
  const refuse = (name: string, message: string): void =>
    check.addIssue({ code: "custom", path: [name], message });
  if (config.method === "GET" && body) refuse("body", "A GET has no body. Put the values in the address.");
  else if (!used.has("to")) refuse("body", "Say where {{ to }} goes, here or in the address.");
  else if (body && config.format === "json" && parseJson(jsonTemplate(body)(sample)) === undefined) {
    refuse("body", "This is not JSON. For name=value fields, choose the format form.");
  }
  if (used.has("secret") && !config.secret) refuse("secret", "Give it, since the request uses {{ secret }}.");
  if (used.has("callbackUrl") && !config.webhookSecret) {
    refuse("webhookSecret", "Choose one, since the request uses {{ callbackUrl }}.");
  }
});
export type GatewayConfig = z.output<typeof configSchema>;
