import { createHmac, hkdfSync } from "node:crypto";
import fc from "fast-check";
import { expect, it } from "vitest";
import { createSecrets } from "./secrets.ts";

it("signs with HMAC-SHA-256, as the links in sent mail were", () => {
  const text = fc.oneof(fc.string({ unit: "binary", maxLength: 800, size: "max" }), fc.constant("\uD800"));
  fc.assert(
    fc.property(fc.string({ minLength: 1 }), fc.array(text), (secret, texts) => {
      const secrets = createSecrets(secret);
      const key = Buffer.from(hkdfSync("sha256", secret, "belfry", "sign", 32));
      for (const one of texts) {
        const expected = createHmac("sha256", key).update(`link\n${one}`).digest("base64url").slice(0, 22);
        expect(secrets.sign("link", one)).toBe(expected);
      }
    }),
    { seed: 19 },
  );
});
