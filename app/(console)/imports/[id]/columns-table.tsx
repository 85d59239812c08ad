"use client";

import type { ReactNode } from "react";
import { DataTable } from "#app/_ui/data-table.tsx";
import { Input, Select } from "#app/_ui/inputs.tsx";
import { type Format, formats, type Target, targets } from "#server/audience/imports/files/vocabulary.ts";
import type { ColumnChoice, Preview } from "./types.ts";

const targetNames: Record<Target, string> = {
  email: "Email",
  phone: "Phone",
  id: "Your application’s id",
  name: "Name",
  firstName: "First name",
  lastName: "Last name",
  locale: "Language",
  timeZone: "Time zone",
  attributes: "Attributes, as JSON",
  status: "Subscription status",
  subscribed: "Subscribed (yes or no)",
  unsubscribed: "Unsubscribed (yes, or a date)",
  bounced: "Bounced (yes, or a date)",
  attribute: "An attribute",
  ignore: "Leave out",
};

const formatNames: Record<Format, string> = {
  text: "As written",
  dayFirst: "Date: 31/12/2027",
  monthFirst: "Date: 12/31/2027",
  decimalComma: "Number: 1.234,5",
  decimalPoint: "Number: 1,234.5",
  tags: "Tags: a, b",
};

type Row = Preview["columns"][number] & { column: number; label: string };

interface Props {
  columns: Preview["columns"];
  choices: ColumnChoice[];
  onChange: (choice: ColumnChoice) => void;
}

function AttributeControls({ row, onChange }: { row: Row; onChange: Props["onChange"] }): ReactNode {
  const { column, label } = row;
  if (row.target !== "attribute") return null;
  return (
    <div className="grid w-full gap-2 xl:grid-cols-2">
      <Input
        key={row.attribute}
        aria-label={`Attribute for ${label}`}
        defaultValue={row.attribute}
        maxLength={200}
        onBlur={({ target }) => {
          target.value = target.value.trim() || row.attribute;
          if (target.value !== row.attribute) onChange({ column, attribute: target.value });
        }}
      />
      <Select
        aria-label={`Format of ${label}`}
        value={row.format}
        options={formats.map((value) => ({ value, label: formatNames[value] }))}
        onChange={({ target }) => onChange({ column, format: target.value as Format })}
      />
    </div>
  );
}

export function ColumnsTable({ columns, choices, onChange }: Props): ReactNode {
  // A choice shows at once, before the preview has caught up with it.
  const rows = columns.map((found, index): Row => {
    const chosen = choices.find(({ column }) => column === index + 1);
    return Object.assign({}, found, chosen, {
      column: index + 1,
      label: found.header || `Column ${index + 1}`,
    });
  });
  return (
    <DataTable<Row>
      label="Columns"
      rows={rows}
      rowKey={(row) => row.column}
      empty={<p className="p-4 text-muted">No columns were found.</p>}
      columns={[
        { header: "In the file", className: "max-w-48 sm:truncate", cell: (row) => row.label },
        {
          header: "Examples",
          className: "max-w-64 text-muted sm:truncate",
          cell: (row) => row.examples.join(" · ") || <i>Empty</i>,
        },
        {
          header: "Import as",
          className: "w-60",
          cell: (row) => (
            <Select
              aria-label={`Import ${row.label} as`}
              className="w-full sm:min-w-40"
              value={row.target}
              options={targets.map((value) => ({ value, label: targetNames[value] }))}
              onChange={({ target }) => onChange({ column: row.column, target: target.value as Target })}
            />
          ),
        },
        {
          header: "Attribute",
          className: "w-1/3",
          cell: (row) => <AttributeControls row={row} onChange={onChange} />,
        },
      ]}
    />
  );
}
