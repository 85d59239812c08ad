import fc from "fast-check";
import { expect, it } from "vitest";
import { checksumOf, Spliced } from "./spliced.ts";

it("gives a text the same checksum however it was put together, and a changed one another", () => {
  const stretches = fc.array(
    fc.tuple(fc.string({ unit: "binary", maxLength: 80, size: "max" }), fc.boolean()),
  );
  const property = fc.property(stretches, (parts) => {
    const spliced = new Spliced();
    for (const [text, isConstant] of parts) spliced.add(isConstant ? { text } : text);
    expect(checksumOf(spliced)).toBe(checksumOf(new Spliced(spliced.text)));
    expect(checksumOf(new Spliced(`a${spliced.text}`))).not.toBe(checksumOf(new Spliced(`b${spliced.text}`)));
  });
  fc.assert(property, { seed: 19 });
});
