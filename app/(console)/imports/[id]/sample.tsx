import type { ReactNode } from "react";
import { Badge } from "#app/_ui/badge.tsx";
import { Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatNumber, plural, textOf } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import type { Tone } from "#app/_ui/tones.ts";
import { type Status, statuses, type Target } from "#server/audience/imports/files/vocabulary.ts";
import { languageName } from "../../templates/languages.ts";
import type { Preview } from "./types.ts";

const looks: Record<Status, [Tone, string]> = {
  subscribed: ["good", "Subscribed"],
  pending: ["info", "Pending"],
  left_list: ["neutral", "Left the list"],
  unsubscribed: ["neutral", "Unsubscribed"],
  sms_stop: ["bad", "Replied STOP"],
  complained: ["bad", "Complained"],
  suppressed: ["bad", "Suppressed"],
  bounced: ["bad", "Bounced"],
};

/** One with a `target` is shown only for a file that has such a column. */
const columns: (Column<Preview["sample"]["people"][number]> & { target?: Target })[] = [
  { header: "Recipient", className: "max-w-64 sm:truncate", cell: (row) => row.email ?? row.phone ?? row.id },
  { header: "Name", className: "max-w-48 sm:truncate", cell: (row) => row.name },
  { header: "Phone", target: "phone", className: "text-muted tabular-nums", cell: (row) => row.phone },
  {
    header: "Language",
    target: "locale",
    className: "text-muted",
    cell: (row) => row.locale && languageName(row.locale),
  },
  { header: "Time zone", target: "timeZone", className: "text-muted", cell: (row) => row.timeZone },
  {
    header: "Attributes",
    className: "max-w-56 text-muted sm:truncate",
    hideOnPhone: true,
    cell: (row) =>
      Object.entries(row.attributes)
        .map(([key, value]) => `${key}: ${textOf(value)}`)
        .join(" · "),
  },
  { header: "Arrives as", cell: ({ status }) => <Badge tone={looks[status][0]}>{looks[status][1]}</Badge> },
];

export function Sample({ preview }: { preview: Preview }): ReactNode {
  const { sample } = preview;
  const shown = columns.filter(
    ({ target }) => !target || preview.columns.some((found) => found.target === target),
  );
  const tally = statuses.flatMap((status) => {
    const count = sample.statuses[status];
    return count ? `${formatNumber(count)} ${looks[status][1].toLowerCase()}` : [];
  });
  if (sample.duplicates > 0) tally.push(plural(sample.duplicates, "duplicate"));
  if (sample.rejected > 0) tally.push(`${formatNumber(sample.rejected)} rejected`);
  return (
    <Section
      title="Preview"
      description={
        sample.rows > 0
          ? `${sample.whole ? "The file has" : "Of the first"} ${plural(sample.rows, "row")}: ${tally.join(", ")}.`
          : "The file has no rows."
      }
    >
      {sample.rejected > 0 && (
        <Notice tone="warn" title={`${plural(sample.rejected, "row")} would be rejected`}>
          <ul className="wrap-anywhere">
            {sample.errors.map(({ row, message }) => (
              <li key={row}>
                Row {row}: {message}
              </li>
            ))}
          </ul>
        </Notice>
      )}
      {sample.people.length > 0 && (
        <DataTable label="Preview" rows={sample.people} rowKey={({ row }) => row} columns={shown} />
      )}
    </Section>
  );
}
