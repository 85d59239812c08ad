import type { Adapter } from "../../adapter/adapter.ts";
import { badSignature } from "../../adapter/signatures.ts";
import { configSchema, type SmtpConfig } from "./account/config.ts";
import { dkimRecordOf } from "./account/dkim-key.ts";
import type { EmailContent } from "../definition.ts";

export const adapter: Adapter<SmtpConfig, EmailContent> = {
  name: "SMTP",
  summary: "Any mail server or relay: Microsoft 365, Gmail, your own Postfix, Mailgun.",
  configSchema,
  batchSize: 1,
  connect: async (config, host) => (await import("./connection.ts")).connectSmtp(config, host),
  dkimRecord: dkimRecordOf,
  reports: ({ returnPath, imapHost }) => ((returnPath ?? imapHost) ? ["bounced", "complained"] : []),
  webhookHelp:
    "Without an IMAP mailbox, have your mail server post each bounce and abuse report here, as the raw email.",
  async readWebhook(_config, { body }, now, { ctx }) {
    const events = await (await import("./bounces/report-events.ts")).eventsOfReport(ctx.secrets, body, now);
    if (!events) throw badSignature();
    return { events };
  },
};
