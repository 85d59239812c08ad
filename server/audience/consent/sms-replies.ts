import type { Ctx } from "#server/platform/runtime/context.ts";
import { normalizePhone } from "#server/channels/messages/addresses.ts";
import { lift, suppress } from "./suppressions.ts";

const stopWords = new Set(["stop", "stopall", "unsubscribe", "cancel", "end", "quit", "revoke", "optout"]);
const startWords = new Set(["start", "unstop", "yes"]);

/**
 * Honours replies that are a stop or start word and nothing else. The carrier confirms them itself, so
 * Belfry sends nothing back.
 */
export async function handleSmsReplies(ctx: Ctx, replies: { from: string; body: string }[]): Promise<void> {
  for (const { from, body } of replies) {
    const address = normalizePhone(from);
    if (!address) continue;
    const word = body
      .normalize("NFKC")
      .toLowerCase()
      .replaceAll(/[^\p{L}\p{N}]/gu, "");
    const stop = { channel: "sms", address, reason: "sms_stop" } as const;
    if (stopWords.has(word)) await ctx.db.transaction((tx) => suppress(ctx, tx, [stop], "sms_reply"));
    if (startWords.has(word)) await ctx.db.transaction((tx) => lift(ctx, tx, stop, "sms_reply"));
  }
}
