export { formatNumber, plural } from "#server/platform/text/counts.ts";
export { humanize } from "#server/platform/text/field-words.ts";

const compact = new Intl.NumberFormat("en", { notation: "compact", maximumFractionDigits: 1 });
const percent = new Intl.NumberFormat("en", { style: "percent", maximumFractionDigits: 1 });

/** 12.4K */
export function formatCompact(value: number): string {
  return compact.format(value);
}

/** Never rounds to 0% or 100% unless it is exactly that. */
export function formatPercent(part: number, total: number): string {
  if (total === 0) return "–";
  const share = part / total;
  if (share > 0 && share < 0.001) return "<0.1%";
  return percent.format(share > 0.999 && share < 1 ? 0.999 : share);
}

const fine = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 });

/** Like `formatPercent`, for shares that matter well below 1%, such as 0.04% of complaints. */
export function formatShare(share: number): string {
  return share < 0.01 ? fine.format(share) : formatPercent(share, 1);
}

/** "85 ms", "1.2 s", "3 min 20 s", "2 h 5 min", "3 d". */
export function formatDuration(ms: number): string {
  if (Math.round(ms) < 1000) return `${Math.round(ms)} ms`;
  if (ms < 10_000) return `${Number((ms / 1000).toFixed(1))} s`;
  const seconds = Math.round(ms / 1000);
  const parts = [
    [Math.floor(seconds / 86_400), "d"],
    [Math.floor(seconds / 3600) % 24, "h"],
    [Math.floor(seconds / 60) % 60, "min"],
    [seconds % 60, "s"],
  ] as const;
  const largest = parts.findIndex(([count]) => count > 0);
  return parts
    .slice(largest, largest + 2)
    .filter(([count]) => count > 0)
    .map((part) => part.join(" "))
    .join(" ");
}

/** "3 Mar 2027, 09:00:12 CET", in the browser's zone unless another is given. */
export function formatTime(at: string | Date, timeZone?: string): string {
  return new Date(at).toLocaleString("en-GB", { dateStyle: "medium", timeStyle: "long", timeZone });
}

const relative = new Intl.RelativeTimeFormat("en", { numeric: "always" });
const units = [
  ["year", 365 * 86_400],
  ["month", 30 * 86_400],
  ["day", 86_400],
  ["hour", 3600],
  ["minute", 60],
] as const;

export function formatRelative(at: string | Date, now: number): string {
  const seconds = (new Date(at).getTime() - now) / 1000;
  const unit = units.find(([, length]) => Math.abs(seconds) >= length);
  if (unit) return relative.format(Math.trunc(seconds / unit[1]), unit[0]);
  return seconds > 15 ? "in under a minute" : "just now";
}

/** "2027-03-01", as a date input holds it, in the browser's zone unless another is given. */
export function localDay(at: string | number, timeZone?: string): string {
  // Swedish writes dates that way.
  return new Date(at).toLocaleDateString("sv", { timeZone });
}

/** Text as it is, and any other value as JSON. */
export function textOf(value: unknown): string {
  return typeof value === "string" ? value : JSON.stringify(value);
}

/** A query string of the values that are given. */
export function queryOf(values: Record<string, string | number | null | undefined>): string {
  const given = Object.entries(values).filter(([, value]) => value !== null && value !== undefined);
  return new URLSearchParams(given.map(([name, value]) => [name, String(value)])).toString();
}
