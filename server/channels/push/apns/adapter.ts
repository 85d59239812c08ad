import { z } from "zod";
import type { Adapter } from "../../adapter/adapter.ts";
import { baseUrlField, field, matching, timeoutField } from "../../adapter/fields.ts";
import { readP256Key } from "../../adapter/keys.ts";
import type { Notice } from "../../messages/channel.ts";

const appleId = (): z.ZodString =>
  matching(/^\w{1,20}$/, "Use the ten letters and digits that Apple shows.").toUpperCase();

const configSchema = z.strictObject({
  teamId: field(appleId(), { label: "Team ID", example: "DEF123GHIJ" }),
  keyId: field(appleId(), { label: "Key ID", example: "ABC123DEFG" }),
  privateKey: field(
    z
      .string()
      .max(2000)
      .refine((text) => readP256Key("private", text), "Paste the whole of the key's .p8 file."),
    {
      label: "Private key",
      help: "The .p8 file of a key with APNs enabled, from Keys in your Apple Developer account.",
      secret: true,
      multiline: true,
    },
  ),
  bundleId: field(matching(/^[\w.-]{1,200}$/, "Use the app's bundle ID, such as com.example.shop."), {
    label: "Bundle ID",
    example: "com.example.shop",
  }),
  environment: field(z.enum(["production", "sandbox"]).default("production"), {
    label: "Environment",
    help: "App Store and TestFlight builds use production. Builds run from Xcode use the sandbox.",
  }),
  baseUrl: baseUrlField,
  timeoutSeconds: timeoutField(15),
});
export type ApnsConfig = z.output<typeof configSchema>;

export const adapter: Adapter<ApnsConfig, Notice> = {
  name: "Apple Push Notification service",
  summary: "Push notifications straight to iPhones, iPads and Macs.",
  configSchema,
  platform: "apns",
  batchSize: 1,
  connect: async (config, { ctx }) => (await import("./connection.ts")).connectApns(config, ctx.clock),
  reports: () => ["bounced"],
};
