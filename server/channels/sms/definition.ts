import type { ChannelDefinition, ContentOf } from "../messages/channel.ts";

export const sms = {
  word: "SMS",
  name: "SMS",
  labels: { en: "SMS", de: "SMS", fr: "SMS", es: "SMS", ja: "SMS", ar: "رسالة نصية" },
  fields: { body: { format: "text", maxLength: 10_000 } },
  address: "phone",
  billedBySegment: true,
  marketingNeedsOptIn: true,
  quietFor: ["marketing", "ordinary"],
  providerTypes: ["twilio"],
  phrases: {
    address: "phone number",
    arrival: "their carrier confirmed it",
    refuser: "their carrier",
    whereToLook: "Ask them to check their blocked and filtered messages, and that the number is theirs.",
  },
} as const satisfies ChannelDefinition;

export type SmsContent = ContentOf<typeof sms.fields>;
