export type { Finding } from "#server/channels/adapter/adapter.ts";
