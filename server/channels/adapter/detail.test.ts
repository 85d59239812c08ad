import fc from "fast-check";
import { expect, it } from "vitest";
import { toMessageId } from "./detail.ts";

it("makes text that Postgres can store of any id that a provider gives", () => {
  fc.assert(
    fc.property(
      fc.oneof(fc.anything(), fc.string({ unit: "binary", size: "xlarge" }), fc.constant("\0\ud800")),
      (id) => {
        expect(toMessageId(id) ?? "none").toMatch(/^[^\p{Cc}\p{Surrogate}]{1,500}$/u);
      },
    ),
    { seed: 16 },
  );
  expect([toMessageId("abc\0def"), toMessageId("<1@relay.example>"), toMessageId(17)]).toEqual([
    "abc def",
    "<1@relay.example>",
    "17",
  ]);
});
