import { createPrivateKey } from "node:crypto";
import { z } from "zod";
import type { Adapter } from "../../adapter/adapter.ts";
import { baseUrlField, field, timeoutField } from "../../adapter/fields.ts";
import { parseJson } from "../../adapter/http.ts";
import type { Notice } from "../../messages/channel.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

/** Everything else in the file is dropped: above all its `token_uri`, which would say where our key goes. */
const accountSchema = z.object({
  project_id: z.string().regex(/^[\w.:-]+$/),
  client_email: z.string().min(1),
  private_key: z
    .string()
    .refine((pem) => unlessThrows(() => createPrivateKey(pem))?.asymmetricKeyType === "rsa"),
});
export type ServiceAccount = z.output<typeof accountSchema>;

const configSchema = z.strictObject({
  serviceAccount: field(
    z.union([z.string(), z.record(z.string(), z.unknown())]).transform((given, check) => {
      const account = accountSchema.safeParse(typeof given === "string" ? parseJson(given.trim()) : given);
      if (account.success) return account.data;
      check.addIssue("Give the whole JSON key file, with its project_id, client_email and private_key.");
      return z.NEVER;
    }),
    {
      label: "Service account key",
      help: "The JSON file from Firebase's Project settings, Service accounts, “Generate new private key”.",
      secret: true,
      multiline: true,
    },
  ),
  baseUrl: baseUrlField,
  timeoutSeconds: timeoutField(15),
});
export type FcmConfig = z.output<typeof configSchema>;

export const adapter: Adapter<FcmConfig, Notice> = {
  name: "Firebase Cloud Messaging",
  summary: "Push notifications to Android, iOS and the web.",
  configSchema,
  defaultRate: { perSecond: 10_000, unit: "messages" },
  platform: "fcm",
  batchSize: 1,
  connect: async (config, { ctx }) => (await import("./connection.ts")).connectFcm(config, ctx.clock),
  reports: () => ["bounced"],
};
