import { z } from "zod";
import type { Adapter } from "./adapter/adapter.ts";
import { field } from "./adapter/fields.ts";
import { storingConnection } from "./adapter/own-storage.ts";
import { keepInSandbox } from "./adapter/sandbox-messages.ts";
import { outsideChannels } from "./registry.ts";

const configSchema = z.strictObject({
  channel: field(z.enum(outsideChannels), {
    label: "Channel",
    help: "Its messages are kept for viewing in the console, and reach nobody.",
  }),
});

export const sandboxAdapter: Adapter<z.output<typeof configSchema>> = {
  name: "Sandbox",
  summary: "Keeps one channel's messages in the console instead of sending them.",
  configSchema,
  batchSize: 250,
  connect: ({ channel }, { ctx }) =>
    storingConnection(ctx, (messages) => keepInSandbox(ctx, channel, messages)),
};
