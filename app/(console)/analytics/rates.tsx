import type { ReactNode } from "react";
import { Stat, Stats } from "#app/_ui/card.tsx";
import { formatNumber, formatShare } from "#app/_ui/format.ts";
import { type RateName, rateNames, shareOf } from "#server/insight/analytics/vocabulary.ts";
import type { Figures, Report, RowsOf } from "./report.ts";

type Rate = Figures["rates"][RateName];

interface RateWords {
  label: string;
  /** Its denominator. */
  among: string;
  unreported: string;
  why: string;
  rows: Record<string, string>;
}

const unreported = { among: "attempted", unreported: "Not reported" };
const untracked = { among: "tracked", unreported: "Not tracked" };

export const rateWords: Record<RateName, RateWords> = {
  delivery: {
    ...unreported,
    label: "Delivered",
    why: "No provider here gives proof.",
    rows: { state: "delivered" },
  },
  bounce: {
    ...unreported,
    label: "Bounced",
    why: "No provider here reports them.",
    rows: { state: "bounced" },
  },
  complaint: {
    ...unreported,
    label: "Complained",
    why: "No provider here reports them.",
    rows: { engagement: "complained" },
  },
  open: {
    ...untracked,
    label: "Opened",
    why: "None of these counted opens.",
    rows: { engagement: "opened" },
  },
  click: {
    ...untracked,
    label: "Clicked",
    why: "None of these counted clicks.",
    rows: { engagement: "clicked" },
  },
  unsubscribe: {
    label: "Unsubscribed",
    among: "with the link",
    unreported: "Not offered",
    why: "None of these had the link.",
    rows: { engagement: "unsubscribed" },
  },
};

export function isUnreported(rate: Rate): boolean {
  return rate.of === 0 && rate.unreported > 0;
}

export function thresholdOf(
  name: RateName,
  { bouncePercent, complaintPercent }: Report["thresholds"],
): number | undefined {
  if (name === "bounce") return bouncePercent / 100;
  return name === "complaint" ? complaintPercent / 100 : undefined;
}

export function isOver(name: RateName, { rates }: Figures, thresholds: Report["thresholds"]): boolean {
  return (shareOf(rates[name]) ?? 0) > (thresholdOf(name, thresholds) ?? Infinity);
}

export function fractionOf(name: RateName, { count, of }: Rate): string {
  return `${formatNumber(count)} of ${formatNumber(of)} ${rateWords[name].among}`;
}

export function RateStat({
  name,
  report,
  rowsOf,
}: {
  name: RateName;
  report: Report;
  rowsOf: RowsOf;
}): ReactNode {
  const words = rateWords[name];
  const rate = report.total.rates[name];
  const share = shareOf(rate);
  if (share === null) {
    const value = <span className="text-base font-medium text-muted">{words.unreported}</span>;
    return (
      <Stat label={words.label} {...(isUnreported(rate) ? { value, hint: words.why } : { value: "–" })} />
    );
  }
  const before = shareOf(report.previous.total.rates[name]);
  const threshold = thresholdOf(name, report.thresholds);
  const over = isOver(name, report.total, report.thresholds);
  return (
    <Stat
      label={words.label}
      value={<span className={over ? "text-bad" : undefined}>{formatShare(share)}</span>}
      href={rowsOf(words.rows)}
      hint={
        <>
          <p>{fractionOf(name, rate)}</p>
          {rate.unreported > 0 && (
            <p>
              {formatNumber(rate.unreported)} more {words.unreported.toLowerCase()}
            </p>
          )}
          {threshold !== undefined && (
            <p className={over ? "font-medium text-bad" : "text-good"}>
              {over ? "Over" : "Within"} the {formatShare(threshold)} limit
            </p>
          )}
          {before !== null && <p>Period before: {formatShare(before)}</p>}
        </>
      }
    />
  );
}

/** What became of the messages, and then what people did. Six abreast leave their hints no room. */
export function RateStats(props: { report: Report; rowsOf: RowsOf }): ReactNode {
  return [rateNames.slice(0, 3), rateNames.slice(3)].map((names) => (
    <Stats key={names[0]}>
      {names.map((name) => (
        <RateStat key={name} name={name} {...props} />
      ))}
    </Stats>
  ));
}
