import { expect, it } from "vitest";
import type { Member } from "./batch.ts";
import { hasRequestKey, requestKeyOf } from "./requests.ts";

function membersWith(text: string): Member[] {
  const content = { subject: "Hi", html: "<p>Hi</p>", text };
  const message = {
    deliveryId: "dlv_1_1",
    to: "ada@shop.example",
    content,
    envelope: { from: "a@shop.example" },
  };
  return [{ delivery: { keyGeneration: 0 }, message } as unknown as Member];
}

it("knows an unchanged request by its key, or by the one that version 0.1.0 gave it", () => {
  for (const key of [requestKeyOf(membersWith("Hallo")), "8nD34CECkXUSMLvg5MrV4OGaA2hi3UDC"]) {
    expect(hasRequestKey(membersWith("Hallo"), key)).toBe(true);
    expect(hasRequestKey(membersWith("Hello"), key)).toBe(false);
  }
});
