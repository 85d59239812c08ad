import { Users } from "lucide-react";
import type { ReactNode } from "react";
import { type Inputs, type Outputs, trpc } from "#app/_ui/api.ts";
import { cn } from "#app/_ui/cn.ts";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { formatNumber } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { displayName, profileHref } from "../_audience/people.ts";

type Person = Outputs["campaigns"]["rehearsed"]["data"][number];

const nobody = <EmptyState icon={Users} manual={false} title="Nobody" />;

function personColumns<Row>(personOf: (row: Row) => Person | null): Column<Row>[] {
  const cell = (show: (person: Person) => string | null, otherwise?: string) => (row: Row) => {
    const person = personOf(row);
    return person ? show(person) : otherwise;
  };
  return [
    { header: "Person", cell: cell(displayName, "Deleted since") },
    {
      header: "Address",
      bareOnPhone: true,
      className: "wrap-anywhere text-muted",
      cell: cell(({ email, phone }) => email ?? phone),
    },
  ];
}

export function RehearsedPeople({ filter }: { filter: Inputs["campaigns"]["rehearsed"] }): ReactNode {
  const query = usePaged(trpc.campaigns.rehearsed, filter);
  return (
    <DataTable
      label="People"
      columns={personColumns<Person>((person) => person)}
      rows={query.rows}
      query={query}
      rowKey={(person) => person.id}
      href={(person) => profileHref(person.id)}
      empty={nobody}
    />
  );
}

export function EngagedPeople({ filter }: { filter: Inputs["campaigns"]["engaged"] }): ReactNode {
  const query = usePaged(trpc.campaigns.engaged, filter);
  type Row = NonNullable<typeof query.rows>[number];
  const columns: Column<Row>[] = [
    ...personColumns<Row>((row) => row.recipient),
    { header: "When", cell: (row) => <RelativeTime at={row.at} /> },
  ];
  return (
    <DataTable
      label="Deliveries"
      columns={columns}
      rows={query.rows}
      query={query}
      rowKey={(row) => row.deliveryId + row.at}
      href={(row) => `/deliveries/${row.deliveryId}`}
      empty={nobody}
    />
  );
}

interface CountProps {
  count: number;
  /** What it counts: the title of its list. */
  title: string;
  className?: string;
  /** The list, loaded when it is opened. */
  children: ReactNode;
}

/** A number that opens the people behind it. */
export function Count({ count, title, className, children }: CountProps): ReactNode {
  if (count === 0) return <span className={cn("tabular-nums", className)}>0</span>;
  const trigger = (
    <button
      type="button"
      aria-label={`${formatNumber(count)}: ${title}`}
      className={cn("link min-h-6 min-w-6 text-right tabular-nums", className)}
    >
      {formatNumber(count)}
    </button>
  );
  return (
    <Dialog size="lg" title={title} trigger={trigger}>
      {children}
    </Dialog>
  );
}

/** Labelled figures, one to a line. */
export function Lines({ children }: { children: ReactNode }): ReactNode {
  return <ul className="-my-1.5 divide-y">{children}</ul>;
}

export function Line({
  label,
  note,
  children,
}: {
  label: ReactNode;
  note?: ReactNode;
  children: ReactNode;
}): ReactNode {
  return (
    <li className="flex min-h-9 items-center justify-between gap-4 py-1.5">
      <div className="min-w-0 wrap-anywhere">
        {label}
        {note && <div className="text-xs text-muted">{note}</div>}
      </div>
      <div className="shrink-0 font-medium tabular-nums">{children}</div>
    </li>
  );
}
