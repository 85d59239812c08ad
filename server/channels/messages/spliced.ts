// The bodies of a campaign barely differ. A rendered body therefore remembers which stretches of it are the template's
// own, and whatever scans or encodes it does so once for each of those, instead of once for each person.

/** A stretch that many messages share. It is the same object in all of them. */
export interface Constant {
  readonly text: string;
}

/** A string belongs to one message. */
export type Stretch = string | Constant;

/** Reading a shorter text again costs less than keeping it apart. */
const shortestConstant = 32;

export function textIn(stretch: Stretch): string {
  return typeof stretch === "string" ? stretch : stretch.text;
}

/** A text, and the stretches that it was put together from. */
export class Spliced {
  text = "";
  readonly stretches: Stretch[] = [];

  constructor(first: Stretch = "") {
    this.add(first);
  }

  add(stretch: Stretch): void {
    const text = textIn(stretch);
    if (text === "") return;
    this.text += text;
    const { stretches } = this;
    const last = stretches.length - 1;
    if (typeof stretch !== "string" && text.length >= shortestConstant) stretches.push(stretch);
    else if (last >= 0 && typeof stretches[last] === "string") stretches[last] += text;
    else stretches.push(text);
  }
}

/** Makes a function of a text into one of a stretch, which runs only once for each constant. */
export function oncePerConstant<Result extends {}>(
  work: (text: string) => Result,
): (stretch: Stretch) => Result {
  const results = new WeakMap<Constant, Result>();
  // A message repeats its token in each of its links.
  let lastText: string | undefined;
  let lastResult: Result;
  return (stretch) => {
    if (typeof stretch === "string") {
      if (stretch !== lastText) lastResult = work(stretch);
      lastText = stretch;
      return lastResult;
    }
    let result = results.get(stretch);
    if (result === undefined) results.set(stretch, (result = work(stretch.text)));
    return result;
  };
}

const factor = 0x01000193;

const summed = oncePerConstant((text) => {
  let [sum, weight] = [0, 1];
  for (let at = 0; at < text.length; at++) {
    sum = (Math.imul(sum, factor) + text.charCodeAt(at)) | 0;
    weight = Math.imul(weight, factor);
  }
  return { sum, weight };
});

/** A polynomial, so that it follows from the stretches' own, and is the same however the text was cut. */
export function checksumOf({ stretches }: Spliced): number {
  let whole = 0;
  for (const stretch of stretches) {
    const { sum, weight } = summed(stretch);
    whole = (Math.imul(whole, weight) + sum) | 0;
  }
  return whole;
}

/** A hidden property, so that content stays plain text for all who store, show or copy it. A `WeakMap` costs far more. */
const splices = Symbol("splices");

interface Remembering {
  [splices]?: Record<string, Spliced>;
}

export function setSpliced<Name extends string>(
  content: Partial<Record<Name, string>>,
  name: Name,
  spliced: Spliced,
): void {
  content[name] = spliced.text;
  const known = (content as Remembering)[splices] ?? {};
  known[name] = spliced;
  if (!(splices in content)) Object.defineProperty(content, splices, { value: known });
}

/** A field of a message. It is one stretch if the content has been copied or changed since it was rendered. */
export function splicedOf<Name extends string>(content: Partial<Record<Name, string>>, name: Name): Spliced {
  const known = (content as Remembering)[splices]?.[name];
  return known && known.text === content[name] ? known : new Spliced(content[name]);
}
