// Digests and escalations in plain words. This file is pure, so the console may use it too.
import { groupBy } from "#server/platform/base/collections.ts";
import { channelWords } from "#server/channels/registry.ts";
import { type DigestRule, pathOfKey, type Step } from "../definition/timing.ts";

const inWords = new Intl.ListFormat("en-GB");
const units = { day: 86_400, hour: 3600, minute: 60 };

export function describeWait(seconds: number): string {
  const [unit, size] = Object.entries(units).find(([, length]) => seconds % length === 0) ?? ["second", 1];
  return `${seconds / size} ${unit}${seconds === size ? "" : "s"}`;
}

export function describeDigest({ windowSeconds, key = "" }: DigestRule): string {
  const path = pathOfKey(key);
  const same = path ? ` with the same data.${path.join(".")}` : "";
  return `Sends to one person${same} become one message, ${describeWait(windowSeconds)} after the first.`;
}

/** Such as "In-app at once, then email after 10 minutes." */
export function describeSteps(steps: Step[]): string {
  const waves = groupBy(
    steps.toSorted((a, b) => a.afterSeconds - b.afterSeconds),
    (step) => step.afterSeconds,
  );
  const text = [...waves]
    .map(([seconds, wave]) => {
      const names = inWords.format(wave.map(({ channel }) => channelWords[channel]));
      return seconds === 0 ? `${names} at once` : `${names} after ${describeWait(seconds)}`;
    })
    .join(", then ");
  return text && `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;
}
