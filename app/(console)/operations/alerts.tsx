"use client";

import Link from "next/link";
import type { ReactNode } from "react";
import { alertRemedies } from "#app/_shell/alerts.ts";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Section } from "#app/_ui/card.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatDuration } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import type { Alert } from "#server/insight/alerts/alerts.ts";

/** An open alert, with the way to where it can be dealt with unless that is `here`. */
export function AlertNotice({ alert, here }: { alert: Alert; here?: string }): ReactNode {
  const { href, label } = alertRemedies[alert.kind];
  const action = href !== here && (
    <Button asChild size="sm">
      <Link href={href}>{label}</Link>
    </Button>
  );
  return (
    <Notice tone="bad" action={action}>
      {alert.message}{" "}
      <span className="text-muted">
        Raised <RelativeTime at={alert.openedAt} />.
      </span>
    </Notice>
  );
}

const columns: Column<Alert>[] = [
  {
    header: "Alert",
    className: "wrap-anywhere",
    cell: ({ message }) => <span className="font-normal">{message}</span>,
  },
  {
    header: "Raised",
    align: "right",
    className: "text-muted",
    cell: ({ openedAt }) => <RelativeTime at={openedAt} />,
  },
  {
    header: "Lasted",
    align: "right",
    className: "whitespace-nowrap",
    cell: ({ openedAt, resolvedAt }) =>
      resolvedAt && formatDuration(Date.parse(resolvedAt) - Date.parse(openedAt)),
  },
];

export function PastAlerts(): ReactNode {
  const alerts = usePaged(trpc.operations.alerts, { state: "resolved", limit: 10 }, () => 10_000);
  return (
    <Section
      title="Past alerts"
      actions={
        <Link href="/settings/alerts" className="link text-muted">
          Where alerts go
        </Link>
      }
    >
      <DataTable
        label="Past alerts"
        query={alerts}
        rows={alerts.rows}
        columns={columns}
        rowKey={({ id }) => id}
        empty={<p className="px-4 py-3 text-muted">None so far.</p>}
      />
    </Section>
  );
}
