import { z } from "zod";
import { baseUrlField, field, fromField, timeoutField, tokenSchema } from "../../adapter/fields.ts";
import { readP256Key } from "../../adapter/keys.ts";

export const configSchema = z.strictObject({
  apiKey: field(tokenSchema(), {
    label: "API key",
    example: "SG.…",
    help: "It needs only the Mail Send permission.",
    secret: true,
  }),
  from: fromField,
  webhookPublicKey: field(
    z
      .string()
      .trim()
      .max(500)
      .refine((text) => readP256Key("public", text), "Paste the verification key, which starts with MFkw.")
      .optional(),
    {
      label: "Webhook verification key",
      example: "MFkw…",
      help: "SendGrid shows it once the webhook is signed. Without it, bounces and complaints go unnoticed.",
    },
  ),
  baseUrl: baseUrlField,
  timeoutSeconds: timeoutField(15),
});
export type SendgridConfig = z.output<typeof configSchema>;
