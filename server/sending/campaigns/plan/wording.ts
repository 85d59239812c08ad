// A campaign's plan in words. This file is pure, so the console may use it too.
import { formatNumber, plural } from "#server/platform/text/counts.ts";
import { channelDefinitions } from "#server/channels/registry.ts";
import type { Plan } from "./plan.ts";

export const weekdayNames = ["Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"];

const listed = new Intl.ListFormat("en-GB");

function weekdaysOf(days: number[]): string {
  return listed.format(days.toSorted((a, b) => a - b).map((day) => weekdayNames[day - 1] ?? ""));
}

/** "Mon 1 Mar 2027". */
export function dayOf(at: string, timeZone?: string): string {
  const parts = { weekday: "short", day: "numeric", month: "short", year: "numeric" } as const;
  return new Date(at).toLocaleDateString("en-GB", { timeZone, ...parts }).replace(",", "");
}

/** "Mon 1 Mar 2027, 09:00". A time with no offset, as a form holds it, reads the same in every zone. */
export function dayAndTime(at: string, timeZone?: string): string {
  if (/^[\d-]+(T[\d:.]+)?$/.test(at)) return dayAndTime(`${at.includes("T") ? at : `${at}T23:59`}Z`, "UTC");
  return `${dayOf(at, timeZone)}, ${new Date(at).toLocaleTimeString("en-GB", { timeZone, timeStyle: "short" })}`;
}

export function zoneName(zone: string): string {
  return zone === "recipient" ? "each person's own time zone" : zone.replaceAll("_", " ");
}

export function describeSchedule(schedule: Plan["schedule"]): string {
  if (schedule.type === "now") return "Straight away";
  if (schedule.type === "at")
    return `${dayAndTime(schedule.at, schedule.timeZone)} (${zoneName(schedule.timeZone)})`;
  if (schedule.type === "local") return `${dayAndTime(schedule.at)} in ${zoneName("recipient")}`;
  const at = `at ${schedule.time} (${zoneName(schedule.timeZone)})`;
  const rhythm = {
    quarter_hour: "Every 15 minutes",
    hour: "Every hour",
    day: `Every day ${at}`,
    week: `Every ${weekdaysOf(schedule.weekdays)} ${at}`,
    month: `On day ${schedule.dayOfMonth} of every month ${at}`,
  }[schedule.every];
  const until = schedule.until ? `, until ${dayAndTime(schedule.until, schedule.timeZone)}` : "";
  return `${rhythm}${schedule.oncePerPerson ? ", once for each person" : ""}${until}`;
}

export function describeWindow(window: Plan["window"]): string | undefined {
  if (!window) return undefined;
  const days = window.weekdays ? ` on ${weekdaysOf(window.weekdays)}` : "";
  return `${window.from} to ${window.to}${days} (${zoneName(window.timeZone)})`;
}

/** In the largest unit of time that still gives a whole number or so. */
export function describeRate(perSecond: number): string {
  const [seconds, unit] =
    perSecond >= 1 ? [1, "a second"] : perSecond >= 1 / 60 ? [60, "a minute"] : [3600, "an hour"];
  const count = perSecond * seconds;
  return `${formatNumber(count < 100 ? Number(count.toFixed(1)) : Math.round(count))} ${unit}`;
}

export function describePace(pace: Speed & Pick<Plan, "warmUp">): string {
  const { ratePerSecond, burst, spreadHours, warmUp } = pace;
  const parts = [
    ratePerSecond &&
      `At most ${describeRate(ratePerSecond)}${burst ? `, in bursts of up to ${formatNumber(burst)}` : ""}`,
    spreadHours && `Spread over ${plural(spreadHours, "hour")}`,
    warmUp &&
      `Warming up from ${formatNumber(warmUp.startPerHour)} an hour, doubling every ${plural(warmUp.doublingHours, "hour")}`,
  ];
  return parts.filter(Boolean).join(". ") || "As fast as the providers allow";
}

export function describeTest(test: NonNullable<Plan["abTest"]>): string {
  const { testPercent, winnerBy, decideAfterHours } = test;
  const choice =
    winnerBy === "hand"
      ? "chosen by hand"
      : `chosen by ${winnerBy} after ${plural(decideAfterHours, "hour")}`;
  return `${testPercent}% take part; the winner is ${choice}`;
}

function describeTracking({ opens, clicks, utm }: NonNullable<Plan["tracking"]>): string {
  const counted = (what: string, isCounted: boolean | undefined): string[] =>
    isCounted === undefined ? [] : [`${what} are ${isCounted ? "" : "not "}counted`];
  const tags = Object.entries(utm ?? {}).map(([name, value]) => `${name} ${value}`);
  const tagged = utm ? [`Links get UTM tags${tags.length > 0 ? ` (${tags.join(", ")})` : ""}`] : [];
  return [...counted("Opens", opens), ...counted("Clicks", clicks), ...tagged].join(". ") || "As in Settings";
}

type Speed = Pick<Plan, "ratePerSecond" | "burst" | "spreadHours">;

/** A rate and a spread rule each other out, so people see them as one choice. */
export function withSpeed<Fields extends Speed>(
  fields: Fields,
): Omit<Fields, keyof Speed> & { speed: Speed } {
  const { ratePerSecond, burst, spreadHours, ...others } = fields;
  return { ...others, speed: { ratePerSecond, burst, spreadHours } };
}

type Choices = Required<Omit<Plan, "audience" | "data" | keyof Speed>> & { speed: Speed };
export type Choice = keyof Choices;
type TemplateName = (key: string) => string;

const choices: {
  [Name in Choice]: { noun: string; describe: (value: Choices[Name], nameOf: TemplateName) => string };
} = {
  didNotOpen: { noun: "follow-up rule", describe: () => "Only those who did not open the original" },
  holdOutPercent: { noun: "control group", describe: (percent) => `${percent}%, who get nothing` },
  template: { noun: "template", describe: (key, nameOf) => nameOf(key) },
  channels: {
    noun: "choice of channels",
    describe: (channels) => listed.format(channels.map((channel) => channelDefinitions[channel].name)),
  },
  abTest: {
    noun: "A/B test",
    describe: (test, nameOf) => `Against ${listed.format(test.against.map(nameOf))}; ${describeTest(test)}`,
  },
  tracking: { noun: "choice of tracking", describe: describeTracking },
  schedule: { noun: "schedule", describe: describeSchedule },
  speed: { noun: "pace", describe: describePace },
  warmUp: { noun: "warm-up", describe: (warmUp) => describePace({ warmUp }) },
  window: { noun: "sending window", describe: (window) => describeWindow(window) ?? "" },
  autoPause: { noun: "automatic pause", describe: (isOn) => (isOn ? "On" : "Off") },
};

/** What a marketer chooses for a campaign, besides its audience and its data. */
export const choiceNames = Object.keys(choices) as Choice[];

export function isChoice(field: string): field is Choice {
  return Object.hasOwn(choices, field);
}

export function nounOf(choice: Choice): string {
  return choices[choice].noun;
}

/** Undefined if the choice is not made. */
export function describeChoice<Name extends Choice>(
  choice: Name,
  value: unknown,
  nameOf: TemplateName,
): string | undefined {
  return value === undefined || value === null
    ? undefined
    : choices[choice].describe(value as Choices[Name], nameOf);
}
