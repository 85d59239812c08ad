"use client";

import { useQuery } from "@tanstack/react-query";
import { ServerOff } from "lucide-react";
import type { ReactNode } from "react";
import { useOpenAlerts } from "#app/_shell/alerts.ts";
import { failureOf, trpc } from "#app/_ui/api.ts";
import { Section } from "#app/_ui/card.tsx";
import { Code } from "#app/_ui/copy.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { formatNumber, humanize } from "#app/_ui/format.ts";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import type { Worker } from "#server/ledger/backlog/workers.ts";
import { AlertNotice, PastAlerts } from "./alerts.tsx";
import { Lanes } from "./lanes.tsx";
import { PauseAllButton, PausedBy } from "./pause.tsx";
import { Providers } from "./providers.tsx";

const workerColumns: Column<Worker>[] = [
  { header: "Host", cell: ({ host }) => host },
  { header: "Process", className: "text-muted tabular-nums", cell: ({ pid }) => pid },
  { header: "Lanes", cell: ({ lanes }) => humanize(lanes.join(", ")) },
  { header: "Sending", align: "right", cell: ({ sending }) => formatNumber(sending) },
  {
    header: "Started",
    align: "right",
    className: "text-muted",
    cell: ({ startedAt }) => <RelativeTime at={startedAt} />,
  },
];

const noWorkers = (
  <EmptyState icon={ServerOff} title="No worker is running">
    Sends are accepted, and wait. Start one with <Code>belfry worker</Code>.
  </EmptyState>
);

export default function OperationsPage(): ReactNode {
  const canPause = useCan("operations:write");
  const query = useQuery(trpc.operations.status.queryOptions(undefined, { refetchInterval: 2000 }));
  const alerts = useOpenAlerts();
  return (
    <Page
      title="Operations"
      description="The queue, the providers and the workers, as they are now."
      actions={canPause && query.data && <PauseAllButton paused={query.data.paused !== null} />}
    >
      <Loaded query={query}>
        {(status) => (
          <>
            {query.error && (
              <Notice tone="warn" title="These figures are out of date">
                {failureOf(query.error).message}
              </Notice>
            )}
            {status.paused && (
              <Notice tone="warn" title="Nothing is being sent">
                <PausedBy pause={status.paused} />. Messages are still accepted, and wait.
              </Notice>
            )}
            {alerts?.map((alert) => (
              <AlertNotice key={alert.id} alert={alert} here="/operations" />
            ))}
            <Lanes status={status} />
            <Providers providers={status.providers} />
            <Section title="Workers">
              <DataTable
                label="Workers"
                rows={status.workers}
                columns={workerColumns}
                rowKey={({ id }) => id}
                empty={noWorkers}
              />
            </Section>
            <PastAlerts />
          </>
        )}
      </Loaded>
    </Page>
  );
}
