"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { KeyRound, Pause, Pencil, Play, Send, Trash2 } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import { type ReactNode, useState } from "react";
import { toast } from "sonner";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { Card, Facts } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Code, CopyButton, CopyId } from "#app/_ui/copy.tsx";
import { Dialog } from "#app/_ui/dialog.tsx";
import { Menu, MenuItem } from "#app/_ui/menu.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { eventTypes, keptDays } from "#server/insight/webhooks/vocabulary.ts";
import { EndpointForm } from "../endpoint-form.tsx";
import { EndpointStatus } from "../status.tsx";
import { EventLog } from "./event-log.tsx";

type Endpoint = Outputs["webhooks"]["get"];

function Actions({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const { key, url, events, paused } = endpoint;
  const confirm = useConfirm();
  const router = useRouter();
  const [editing, setEditing] = useState(false);
  const put = useMutation(trpc.webhooks.put.mutationOptions());
  const rotate = useMutation(
    trpc.webhooks.rotate.mutationOptions({ onSuccess: () => toast.success("Secret rotated") }),
  );
  const remove = useMutation(
    trpc.webhooks.delete.mutationOptions({
      meta: { refreshOnly: trpc.webhooks.list.pathKey() },
      onSuccess: () => router.replace("/webhooks"),
    }),
  );
  const test = useMutation(
    trpc.webhooks.test.mutationOptions({
      onSuccess: ({ failure }) => (failure ? toast.error(failure) : toast.success("It took the test event")),
    }),
  );

  async function askToRotate(): Promise<void> {
    const description =
      "For a day, events are signed with both secrets, which gives you time to deploy the new one.";
    if (await confirm({ title: "Rotate the signing secret?", description, action: "Rotate" }))
      rotate.mutate({ key });
  }

  async function askToRemove(): Promise<void> {
    const description = "The events that are still waiting will never be sent.";
    if (await confirm({ title: `Delete “${key}”?`, description, action: "Delete webhook", danger: true }))
      remove.mutate({ key, seen: { url, events } });
  }

  return (
    <>
      <Button icon={Send} loading={test.isPending} onClick={() => test.mutate({ key })}>
        Send a test
      </Button>
      <Button icon={Pencil} onClick={() => setEditing(true)}>
        Edit
      </Button>
      <Menu>
        <MenuItem
          icon={paused ? Play : Pause}
          onSelect={() => put.mutate({ key, url, events, paused: !paused, seen: { url, events } })}
        >
          {paused ? "Resume" : "Pause"}
        </MenuItem>
        <MenuItem icon={KeyRound} onSelect={() => void askToRotate()}>
          Rotate secret
        </MenuItem>
        <MenuItem danger icon={Trash2} onSelect={() => void askToRemove()}>
          Delete
        </MenuItem>
      </Menu>
      <Dialog title="Edit webhook" open={editing} onOpenChange={setEditing}>
        <EndpointForm endpoint={endpoint} onSaved={() => setEditing(false)} />
      </Dialog>
    </>
  );
}

function Summary({ endpoint }: { endpoint: Endpoint }): ReactNode {
  const { url, secret, events } = endpoint;
  return (
    <Card>
      <Facts
        items={{
          Address: <CopyId value={url} />,
          "Signing secret": (
            <span className="flex flex-wrap items-center gap-x-2">
              <span className="font-mono text-xs">whsec_••••••••</span>
              <CopyButton text={secret} label="Copy the signing secret" />
              <span className="text-muted">
                Pass it to <Code>verifyWebhook</Code>, or to any Standard Webhooks library.
              </span>
            </span>
          ),
          Events:
            events.length === eventTypes.length ? (
              "All"
            ) : (
              <span className="flex flex-wrap gap-1.5">
                {events.map((type) => (
                  <Badge key={type}>{type}</Badge>
                ))}
              </span>
            ),
        }}
      />
    </Card>
  );
}

export default function WebhookPage(): ReactNode {
  const { key } = useParams<{ key: string }>();
  const query = useQuery(trpc.webhooks.get.queryOptions({ key }, { refetchInterval: 3000 }));
  return (
    <Loaded page query={query}>
      {(endpoint) => (
        <Page
          title={key}
          back={{ href: "/webhooks", label: "Webhooks" }}
          badge={<EndpointStatus endpoint={endpoint} />}
          actions={<Actions endpoint={endpoint} />}
        >
          {endpoint.paused ? (
            <Notice tone="warn">Its events wait until you resume it, for up to {keptDays} days.</Notice>
          ) : (
            endpoint.failingSince && (
              <Notice tone="bad" title={endpoint.lastFailure}>
                It began to fail <RelativeTime at={endpoint.failingSince} />. Belfry keeps its events, and
                goes on trying.
              </Notice>
            )
          )}
          <Summary endpoint={endpoint} />
          <EventLog endpoint={key} />
        </Page>
      )}
    </Loaded>
  );
}
