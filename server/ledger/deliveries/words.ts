import { DateTime } from "luxon";
import { z } from "zod";
import { channelDefinitions, type Channel } from "#server/channels/registry.ts";
import type { ChannelDefinition } from "#server/channels/messages/channel.ts";

export const accountSchema = z.object({
  explanation: z.string().describe("What happened, in words that can be pasted to the recipient."),
  nextStep: z.string().describe("What the team can do about it."),
});
export type Account = z.output<typeof accountSchema>;

export const phrasesOf = (channel: Channel): ChannelDefinition["phrases"] =>
  channelDefinitions[channel].phrases;

/** Gives "on 3 March at 08:14:05 CET". */
export type TimeWords = (time: Date | number, precision?: "roughly") => string;

export function timeWords(zone: string, now: Date): TimeWords {
  const thisYear = DateTime.fromJSDate(now, { zone }).year;
  return (time, precision) => {
    const local = DateTime.fromMillis(Number(time), { zone, locale: "en-GB" });
    const hour = precision ? "'at about' HH:mm" : "'at' HH:mm:ss";
    return local.toFormat(`'on' d MMMM${local.year === thisYear ? "" : " yyyy"} ${hour} ZZZZ`);
  };
}

export function capitalised(text: string): string {
  return text.charAt(0).toUpperCase() + text.slice(1);
}

/** Someone else's words, to follow a clause. */
export function inBrackets(text: string | null | undefined): string {
  return text ? ` (${text.replace(/\.$/, "")})` : "";
}
