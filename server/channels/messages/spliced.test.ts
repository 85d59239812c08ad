import fc from "fast-check";
import { expect, it } from "vitest";
import { checksumOf, Spliced } from "./spliced.ts";
import { anySpliced } from "./testing.ts";

it("gives a text the same checksum however it was put together, and a changed one another", () => {
  const words = fc.array(fc.string({ unit: "binary", maxLength: 80, size: "max" }), { minLength: 1 });
  const property = fc.property(words.chain(anySpliced), (spliced) => {
    expect(checksumOf(spliced)).toBe(checksumOf(new Spliced(spliced.text)));
    expect(checksumOf(new Spliced(`a${spliced.text}`))).not.toBe(checksumOf(new Spliced(`b${spliced.text}`)));
  });
  fc.assert(property, { seed: 19 });
});
