import fc from "fast-check";
import { Spliced } from "./spliced.ts";

/** A text made of these words, cut anywhere into constants and a message's own stretches. */
export function anySpliced(words: string[]): fc.Arbitrary<Spliced> {
  const cuts = fc.array(fc.record({ length: fc.nat(300), isConstant: fc.boolean() }));
  const texts = fc.array(fc.constantFrom(...words), { maxLength: 24, size: "max" });
  return fc.tuple(texts, cuts).map(([parts, stretches]) => {
    const spliced = new Spliced();
    let rest = parts.join("");
    for (const { length, isConstant } of [...stretches, { length: Infinity, isConstant: true }]) {
      const text = rest.slice(0, length);
      spliced.add(isConstant ? { text } : text);
      rest = rest.slice(length);
    }
    return spliced;
  });
}
