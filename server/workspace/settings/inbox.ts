import { z } from "zod";

/** Reduced to what a browser sends as `Origin`: lower case, with no path and no default port. */
const originSchema = z
  .string()
  .trim()
  .max(300)
  .transform((typed, check) => {
    const isAddress = /^https?:\/\/\S+$/i.test(typed) && URL.canParse(typed);
    if (typed.includes("*")) check.addIssue(`"${typed}" has a wildcard. List each site by itself.`);
    else if (isAddress) return new URL(typed).origin;
    else check.addIssue(`Write "${typed}" with its https:// or http://, such as https://shop.example.com.`);
    return z.NEVER;
  })
  .pipe(z.string());

export const inboxSettings = {
  inbox: z
    .strictObject({
      origins: z
        .array(originSchema)
        .max(100)
        .default([])
        .describe("The sites whose pages may show the inbox, such as `https://shop.example.com`."),
    })
    .prefault({}),
};
