import { type ChannelDefinition, noticeFields } from "../messages/channel.ts";

export const push = {
  word: "push",
  name: "Push",
  labels: { en: "Push", de: "Push", fr: "Push", es: "Push", ja: "プッシュ", ar: "إشعار" },
  fields: noticeFields,
  titleField: "title",
  address: "device",
  addressTable: "devices",
  appReceipts: true,
  quietFor: ["marketing", "ordinary"],
  providerTypes: ["fcm", "apns", "webpush"],
  phrases: {
    address: "device",
    destination: "their devices",
    arrival: "their device received it",
    refuser: "the push service",
    whereToLook: "Ask them to check that the app may show notifications, and that no focus mode hides them.",
  },
} as const satisfies ChannelDefinition;
