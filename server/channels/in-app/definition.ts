import { type ChannelDefinition, noticeFields } from "../messages/channel.ts";

export const inApp = {
  word: "in-app",
  name: "In-app",
  labels: {
    en: "In app",
    de: "In der App",
    fr: "Dans l’appli",
    es: "En la app",
    ja: "アプリ内",
    ar: "في التطبيق",
  },
  fields: noticeFields,
  titleField: "title",
  address: "recipient",
  addressTable: "inboxes",
  builtIn: true,
  quietFor: [],
  providerTypes: ["inbox"],
  phrases: {
    address: "inbox",
    destination: "their in-app inbox",
    arrival: "it reached their in-app inbox",
    refuser: "it",
    whereToLook: "Ask them to open their inbox in the app, signed in to the same account.",
  },
} as const satisfies ChannelDefinition;
