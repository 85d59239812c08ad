import { z } from "zod";
import { isLocalHost } from "#server/platform/network/local-hosts.ts";
import type { Adapter } from "../../adapter/adapter.ts";
import { field, timeoutField } from "../../adapter/fields.ts";
import { generateKeys, publicKeyOf, type VapidKeys } from "./vapid.ts";
import type { Notice } from "../../messages/channel.ts";

const keySchema = (): z.ZodString =>
  z
    .string()
    .max(200)
    .overwrite((text) => Buffer.from(text, "base64").toString("base64url"));

/** Undefined unless the subject is one email address or an https address. */
function hostOf(subject: string): string | undefined {
  const domain = /^mailto:[^\s@<>,]+@([^\s@<>,/:?#]+)$/.exec(subject)?.[1];
  const url = domain ? `https://${domain}` : subject;
  return /^https:\/\/[^\s<>]+$/.test(url) && URL.canParse(url) ? new URL(url).hostname : undefined;
}

const subjectSchema = z
  .string()
  .trim()
  .max(300)
  .overwrite((text) =>
    text
      .replace(/^<(.*)>$/, "$1")
      .replace(/^(?:mailto:\s*)?<?([^\s:<>]+@[^\s<>]+)>?$/i, "mailto:$1")
      .replace(/^https:/i, "https:"),
  )
  .refine(hostOf, { error: "Use an email address, or an https address.", abort: true })
  .refine(
    (text) => !isLocalHost(hostOf(text) ?? ""),
    "Use an address on a public domain. Apple refuses a local one, so Safari and iPhones would get nothing.",
  );

const configSchema = z
  .strictObject({
    subject: field(subjectSchema, {
      label: "Contact",
      example: "mailto:ops@example.com",
      help: "Where a push service can reach you about a problem.",
    }),
    publicKey: field(keySchema().optional(), {
      label: "Public key",
      help: "Your pages subscribe with it. Leave both keys empty and Belfry makes a pair.",
    }),
    privateKey: field(
      keySchema().refine(publicKeyOf, "Use a VAPID private key, of 43 characters.").optional(),
      {
        label: "Private key",
        help: "Browsers that subscribed with one pair get nothing from another.",
        secret: true,
      },
    ),
    timeoutSeconds: timeoutField(15),
  })
  .superRefine(({ publicKey, privateKey }, check) => {
    if (!publicKey) return;
    if (!privateKey) {
      const message = "Give the public key's private key, or leave both out for a new pair.";
      check.addIssue({ code: "custom", path: ["privateKey"], message });
    } else if (publicKey !== publicKeyOf(privateKey)) {
      const message = "This is not the private key's public key. Leave it out, and Belfry works it out.";
      check.addIssue({ code: "custom", path: ["publicKey"], message });
    }
  })
  // Saving again keeps the private key, like any secret that is left out, and so keeps the pair.
  .overwrite((config) => ({
    ...config,
    ...(config.privateKey ? { publicKey: publicKeyOf(config.privateKey) } : generateKeys()),
  }));
export type WebPushConfig = z.output<typeof configSchema>;

export const adapter: Adapter<WebPushConfig, Notice> = {
  name: "Web Push",
  summary: "Push notifications straight to browsers, with no account anywhere.",
  configSchema,
  platform: "webpush",
  batchSize: 1,
  connect: async (config, { ctx }) =>
    (await import("./connection.ts")).connectWebPush(config as WebPushConfig & VapidKeys, ctx),
  reports: () => ["bounced"],
};
