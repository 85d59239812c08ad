import { expect, it } from "vitest";
import { z } from "zod";
import { type BelfryError, invalidField, keyTaken } from "#server/platform/base/errors.ts";
import { parseOrRefuse } from "#server/platform/base/validation.ts";
import { messageInWords } from "./problem-words.ts";

const shown = ({ message, details = [] }: BelfryError): string => messageInWords(message, details);

it("names a field in words, and leaves a sentence alone", () => {
  expect(shown(invalidField("schedule.at", "That time has passed."))).toBe(
    "Date and time: That time has passed.",
  );
  expect(shown(invalidField("base64", "Use a PNG."))).toBe("Image: Use a PNG.");
  expect(shown(invalidField("caps.0.windowSeconds", "Required."))).toBe(
    "Caps › 1 › Window seconds: Required.",
  );
  expect(shown(invalidField("data.orderId", "Required."))).toBe("data.orderId: Required.");
  expect(shown(keyTaken("list"))).toBe("Another list has this key.");
});

it.each([
  [z.number(), null, "Use a number."],
  [z.int(), 1.5, "Use a whole number."],
  [z.email(), "ada", "Use an email address, such as name@example.com."],
  [z.iso.date(), "", "Use a date, such as 2030-01-31."],
  [z.enum(["drop", "defer"]), "", 'Use one of "drop", "defer".'],
  [z.string().regex(/^a$/, "Use an a."), "b", "Use an a."],
])("says what to use, not what the parser met (%#)", (schema, given, sentence) => {
  expect(shown(parseOrRefuse(z.object({ max: schema }), { max: given }) as BelfryError)).toBe(
    `Max: ${sentence}`,
  );
});
