import { z } from "zod";
import { field } from "./fields.ts";
import { senderProblem } from "../messages/mailbox.ts";

export function isLoopback(host: string): boolean {
  return /^(?:localhost|127(?:\.\d{1,3}){3}|::1|\[::1\])$/i.test(host);
}

/** Text that has this pattern once the space around it is dropped. */
export function matching(pattern: RegExp, error: string): z.ZodString {
  return z.string().trim().regex(pattern, error);
}

/** A key as pasted, which must fit in a header. */
export const tokenSchema = (): z.ZodString =>
  matching(/^[!-~]{1,2000}$/, "Paste the value alone, with no spaces.");

/** A check from a function that says what is wrong with a text. */
export function refusing(problemOf: (text: string) => string | undefined): z.core.$ZodCheck<string> {
  return z.refine<string>((text) => !problemOf(text), { error: ({ input }) => problemOf(input as string) });
}

export const fromField = field(z.string().trim().max(500).check(refusing(senderProblem)), {
  label: "Sender",
  example: "Shop <hello@example.com>",
  help: "Used when neither the send, the template nor the workspace names one.",
});

export const baseUrlField = field(
  z
    .url({ protocol: /^https?$/, error: "Use an http or https address.", abort: true })
    .refine((url) => !/[@?#]/.test(url), "Leave out any user, password, query or fragment.")
    .overwrite((url) => url.replace(/\/+$/, ""))
    .optional(),
  {
    label: "API address",
    help: "Only for a regional endpoint, a gateway or an emulator.",
    bindsSecrets: true,
    advanced: true,
  },
);

export function timeoutField(defaultSeconds: number): z.ZodDefault<z.ZodNumber> {
  return field(z.number("Use a number.").min(0.05).max(300).default(defaultSeconds), {
    label: "Time-out in seconds",
    help: "How long to wait for an answer.",
    advanced: true,
  });
}
