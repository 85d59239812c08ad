"use client";

import { useMutation } from "@tanstack/react-query";
import { CircleCheck } from "lucide-react";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Facts } from "#app/_ui/card.tsx";
import { CodeBlock, CopyId } from "#app/_ui/copy.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { formatTime, plural } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { reportCount } from "#app/_ui/report-count.ts";
import { useSelection } from "#app/_ui/selection.ts";
import { EmptyState } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";

type Notification = Outputs["notifications"]["list"]["data"][number];

function RequestDialog({ notification }: { notification: Notification }): ReactNode {
  const { id, error, template, recipientId, idempotencyKey, createdAt, data } = notification;
  return (
    <Dialog title="What was asked for" description={error} trigger={<Button size="sm">Details</Button>}>
      <Facts
        items={{
          Template: template,
          Recipient: recipientId,
          Asked: formatTime(createdAt),
          "Idempotency key": idempotencyKey && <CopyId value={idempotencyKey} />,
          Notification: <CopyId value={id} />,
        }}
      />
      <CodeBlock label="Data" code={JSON.stringify(data, undefined, 2)} />
    </Dialog>
  );
}

const columns: Column<Notification>[] = [
  { header: "What is wrong", className: "w-1/2 wrap-anywhere", cell: ({ error }) => error },
  { header: "Template", className: "max-w-48 sm:truncate", cell: ({ template }) => template },
  { header: "Recipient", className: "max-w-48 sm:truncate", cell: ({ recipientId }) => recipientId },
  {
    header: "Asked",
    align: "right",
    className: "text-muted",
    cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
  },
  {
    header: "Actions",
    align: "actions",
    cell: (notification) => <RequestDialog notification={notification} />,
  },
];

export default function FailedNotificationsPage(): ReactNode {
  const canAct = useCan("deliveries:act");
  const selection = useSelection();
  // The list holds still while rows are ticked, so "all" takes in none that came later.
  const failed = usePaged(
    trpc.notifications.list,
    { state: "failed" },
    () => selection.keys.length === 0 && 5000,
  );
  const dismiss = useMutation(
    trpc.notifications.dismiss.mutationOptions({
      onSuccess({ dismissed }) {
        selection.clear();
        reportCount(
          dismissed,
          dismissed > 0 ? `Dismissed ${plural(dismissed, "notification")}` : "Nothing was left to dismiss",
        );
      },
    }),
  );
  return (
    <>
      {Boolean(failed.rows?.length) && (
        <p className="text-muted">
          Nothing was sent for these. Correct the mistake, have the application ask again, and dismiss them.
        </p>
      )}
      <DataTable
        label="Failed notifications"
        query={failed}
        rows={failed.rows}
        columns={columns}
        rowKey={(notification) => notification.id}
        selection={canAct ? selection : undefined}
        bulkActions={
          <Button
            size="sm"
            loading={dismiss.isPending}
            onClick={() =>
              dismiss.mutate(selection.all ? { upTo: failed.rows?.[0]?.id } : { ids: selection.keys })
            }
          >
            Dismiss
          </Button>
        }
        empty={
          <EmptyState icon={CircleCheck} title="No failed requests">
            A mistake in the outbox, such as an unknown template, never aborts your transaction. It shows here
            instead.
          </EmptyState>
        }
      />
    </>
  );
}
