import type { ChannelDefinition, ContentOf } from "../messages/channel.ts";

export const email = {
  word: "email",
  name: "Email",
  labels: { en: "Email", de: "E-Mail", fr: "E-mail", es: "Correo", ja: "メール", ar: "البريد" },
  fields: {
    subject: { format: "line", maxLength: 2000 },
    html: { format: "html", maxLength: 500_000 },
    text: { format: "textPart", maxLength: 200_000, mayBeBlank: true },
    from: { format: "literal", maxLength: 320, optional: true },
    replyTo: { format: "literal", maxLength: 2000, optional: true },
  },
  titleField: "subject",
  address: "email",
  quietFor: ["marketing"],
  providerTypes: ["smtp", "resend", "sendgrid", "ses"],
  phrases: {
    address: "email address",
    arrival: "their mail server took it",
    refuser: "their mail server",
    whereToLook: "Ask them to check their spam folder and filters, and that the address is theirs.",
  },
} as const satisfies ChannelDefinition;

export type EmailContent = ContentOf<typeof email.fields>;
