"use client";

import { Plus, Webhook } from "lucide-react";
import { useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { plural } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { type SortOf, useSorting } from "#app/_ui/sorting.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { eventTypes } from "#server/insight/webhooks/vocabulary.ts";
import { EndpointForm } from "./endpoint-form.tsx";
import { type Endpoint, EndpointStatus } from "./status.tsx";

const columns: Column<Endpoint, SortOf<typeof trpc.webhooks.list>>[] = [
  { header: "Name", sort: "key", cell: ({ key }) => key },
  { header: "Host", className: "wrap-anywhere", cell: ({ url }) => new URL(url).host },
  {
    header: "Events",
    cell: ({ events }) => (events.length === eventTypes.length ? "All" : plural(events.length, "kind")),
  },
  { header: "Status", cell: (endpoint) => <EndpointStatus endpoint={endpoint} /> },
  {
    header: "Last success",
    sort: "-lastSuccessAt",
    className: "text-muted",
    cell: ({ lastSuccessAt }) => (lastSuccessAt ? <RelativeTime at={lastSuccessAt} /> : "Never"),
  },
];

export default function WebhooksPage(): ReactNode {
  const router = useRouter();
  const sorting = useSorting(columns, "key");
  const endpoints = usePaged(trpc.webhooks.list, { sort: sorting.sort });
  const [adding, setAdding] = useState(false);

  return (
    <Page
      title="Webhooks"
      description="Belfry tells your applications what became of a message, and when someone changes what they get."
      actions={
        <Button variant="primary" icon={Plus} onClick={() => setAdding(true)}>
          New webhook
        </Button>
      }
    >
      <DataTable
        label="Webhooks"
        sorting={sorting}
        query={endpoints}
        rows={endpoints.rows}
        rowKey={({ key }) => key}
        href={({ key }) => `/webhooks/${key}`}
        columns={columns}
        empty={
          <EmptyState
            icon={Webhook}
            title="No webhooks yet"
            action={<Button onClick={() => setAdding(true)}>Add the first</Button>}
          >
            Each event is signed, and tried again for three days until your application takes it.
          </EmptyState>
        }
      />
      <Dialog title="New webhook" open={adding} onOpenChange={setAdding}>
        <EndpointForm onSaved={(key) => router.push(`/webhooks/${key}`)} />
      </Dialog>
    </Page>
  );
}
