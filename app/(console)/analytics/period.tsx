"use client";

import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs";
import { type ReactNode, useState } from "react";
import { localDay } from "#app/_ui/format.ts";
import { Input, Segmented } from "#app/_ui/inputs.tsx";
import { optionsOf } from "#app/_ui/vocabulary.tsx";
import { type Range, ranges } from "#server/insight/analytics/vocabulary.ts";
import type { Question, Report } from "./report.ts";

const rangeNames: Record<Range, string> = {
  "24h": "24 hours",
  "7d": "7 days",
  "30d": "30 days",
  "90d": "90 days",
  "12m": "12 months",
};
export const rangeOptions = optionsOf(ranges, (range) => rangeNames[range]);

const parsers = {
  range: parseAsStringLiteral(ranges).withDefault("7d"),
  from: parseAsString,
  to: parseAsString,
};

export function usePeriod(): Pick<Question, "range" | "from" | "to"> {
  const [{ range, from, to }] = useQueryStates(parsers);
  return { range, from: from ?? undefined, to: to ?? undefined };
}

interface DayInputProps {
  label: string;
  value: string;
  onChange: (day: string) => void;
}

function DayInput({ label, value, onChange }: DayInputProps): ReactNode {
  /** Typing a date passes through ones such as the year 0002, which stay here. */
  const [draft, setDraft] = useState<string>();
  return (
    <Input
      type="date"
      aria-label={label}
      required
      min="2020-01-01"
      max="2099-12-31"
      value={draft ?? value}
      onBlur={() => setDraft(undefined)}
      onChange={({ target }) => {
        setDraft(target.validity.valid ? undefined : target.value);
        if (target.validity.valid) onChange(target.value);
      }}
      className="w-36"
    />
  );
}

export function PeriodPicker({ report }: { report: Report | undefined }): ReactNode {
  const [{ range, from, to }, set] = useQueryStates(parsers, { history: "push" });
  const days = {
    from: from ?? (report ? localDay(report.period.from, report.timeZone) : ""),
    to: to ?? (report ? localDay(Date.parse(report.period.to) - 1, report.timeZone) : ""),
  };
  return (
    <>
      <Segmented<Range | "">
        label="Period"
        options={rangeOptions}
        value={from || to ? "" : range}
        onChange={(chosen) => void set({ range: chosen || null, from: null, to: null })}
      />
      <span className="flex items-center gap-2 text-muted">
        <DayInput
          label="First day"
          value={days.from}
          onChange={(day) => void set({ ...days, from: day, range: null })}
        />
        to
        <DayInput
          label="Last day"
          value={days.to}
          onChange={(day) => void set({ ...days, to: day, range: null })}
        />
      </span>
    </>
  );
}
