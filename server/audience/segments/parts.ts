// The lists and segments that make up an audience. This file is pure, so the console may use it too.
import { z } from "zod";
import { keySchema } from "#server/platform/text/schemas.ts";

const maxParts = 20;

const partSchema = z.union([z.strictObject({ list: keySchema }), z.strictObject({ segment: keySchema })], {
  error: "Use {list: KEY} or {segment: KEY}.",
});
export type Part = z.output<typeof partSchema>;

export const audienceSchema = z.union(
  [
    ...partSchema.options,
    z.strictObject({
      include: z.array(partSchema).min(1, "Include at least one list or segment.").max(maxParts),
      exclude: z.array(partSchema).max(maxParts).default([]),
    }),
  ],
  { error: "Use {list: KEY}, {segment: KEY}, or {include: […], exclude: […]} of those." },
);
export type Audience = z.output<typeof audienceSchema>;

export function partsOf(audience: Audience): { include: Part[]; exclude: Part[] } {
  return "include" in audience ? audience : { include: [audience], exclude: [] };
}
