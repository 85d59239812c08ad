import { expect, it } from "vitest";
import { mayBlameAddress } from "./address-blame.ts";

it("suspects the address of a bounce or of a message that went astray, and not of an outage", () => {
  const reasons = [
    "hard_bounce",
    "no_address",
    null,
    "provider_down",
    "expired",
    "render_error",
    "internal_error",
  ] as const;
  expect(reasons.filter(mayBlameAddress)).toEqual(["hard_bounce", "no_address", null]);
});
