import type { ReactNode } from "react";
import { Section } from "#app/_ui/card.tsx";
import { DataTable } from "#app/_ui/data-table.tsx";
import { Select } from "#app/_ui/inputs.tsx";
import type { Target } from "#server/audience/imports/files/vocabulary.ts";
import type { ColumnChoice, Preview } from "./types.ts";

const meanings = [
  { value: "attribute", label: "Nothing: it is only an attribute" },
  { value: "subscribed", label: "No marketing where it says no" },
  { value: "unsubscribed", label: "No marketing where it says yes" },
];

interface Props {
  columns: Preview["columns"];
  onChange: (choice: ColumnChoice) => void;
}

/** Any column of yes and no may be someone's word for consent, so each is shown with what it will do. */
export function YesNoColumns({ columns, onChange }: Props): ReactNode {
  const rows = columns.flatMap(({ header, target, yesNo, examples }, index) =>
    yesNo || target === "subscribed" || target === "unsubscribed"
      ? { column: index + 1, label: header || `Column ${index + 1}`, target, examples }
      : [],
  );
  if (rows.length === 0) return null;
  return (
    <Section
      title="Yes or no columns"
      description="Check whether any of them says who must get no marketing."
    >
      <DataTable
        label="Yes or no columns"
        rows={rows}
        rowKey={({ column }) => column}
        columns={[
          { header: "In the file", className: "wrap-anywhere", cell: ({ label }) => label },
          {
            header: "Examples",
            className: "max-w-64 text-muted sm:truncate",
            cell: ({ examples }) => examples.join(" · ") || <i>Empty</i>,
          },
          {
            header: "What it means",
            className: "w-80",
            cell: ({ column, label, target }) => (
              <Select
                aria-label={`Meaning of ${label}`}
                className="w-full"
                value={target}
                options={meanings}
                onChange={(event) => onChange({ column, target: event.target.value as Target })}
              />
            ),
          },
        ]}
      />
    </Section>
  );
}
