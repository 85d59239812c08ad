"use client";

import { useQuery } from "@tanstack/react-query";
import { useParams, useRouter, useSearchParams } from "next/navigation";
import { type ReactNode, useEffect } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Card, Facts, Section } from "#app/_ui/card.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { DataTable } from "#app/_ui/data-table.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useTemplateName } from "../../templates/use-template-name.ts";
import { AccountPanel } from "../../deliveries/account.tsx";
import { addresseeOf, deliveryColumns, deliveryHref } from "../../deliveries/columns.tsx";
import { FactLink } from "../../deliveries/fact-link.tsx";
import { RequestData } from "../../deliveries/request-data.tsx";
import { useWorkspaceTime } from "../../deliveries/use-workspace-time.ts";
import { profileHref } from "../../_audience/people.ts";
import { lookOf, NotificationBadge, notificationHref } from "../../deliveries/notification-badge.tsx";

type Notification = Outputs["notifications"]["get"];

const columns = (["to", "state", "channel"] as const).map((name) => deliveryColumns[name]);

/** "Resend" would read as the provider of that name. */
const sourceNames: Record<string, string> = { api: "API", resend: "Sent again by the team" };

function CampaignLink({ id }: { id: number }): ReactNode {
  const campaign = useQuery(trpc.campaigns.get.queryOptions({ id })).data;
  return <FactLink href={`/campaigns/${id}`}>{campaign?.name ?? `Campaign ${id}`}</FactLink>;
}

function Details({ notification }: { notification: Notification }): ReactNode {
  const { recipientId, template, campaignId, resendOf, digestId, sendAt, expiresAt } = notification;
  const { idempotencyKey, cancelKey } = notification;
  const [first] = notification.deliveries;
  const workspaceTime = useWorkspaceTime();
  const nameOf = useTemplateName();
  // What a failed request names may not exist.
  const named = (href: string, text: string): ReactNode =>
    notification.state === "failed" ? text : <FactLink href={href}>{text}</FactLink>;
  return (
    <Card title="Request">
      <Facts
        items={{
          Recipient:
            recipientId &&
            named(
              profileHref(recipientId),
              first ? (first.recipientName ?? addresseeOf(first)) : recipientId,
            ),
          Template: template && named(`/templates/${template}`, nameOf(template)),
          Campaign: campaignId && <CampaignLink id={campaignId} />,
          Asked: workspaceTime(notification.createdAt),
          Source: sourceNames[notification.source] ?? humanize(notification.source),
          "Scheduled for": sendAt && workspaceTime(sendAt),
          Deadline: expiresAt && workspaceTime(expiresAt),
          Lane: humanize(notification.lane),
          "Repeat of": resendOf && named(notificationHref(resendOf), resendOf),
          Digest: digestId && named(notificationHref(digestId), digestId),
          "Sends merged": notification.digestCount,
          Notification: <CopyId value={notification.id} />,
          Trace: <CopyId value={notification.traceId} />,
          "Idempotency key": idempotencyKey && <CopyId value={idempotencyKey} />,
          "Cancel key": cancelKey && <CopyId value={cancelKey} />,
        }}
      />
    </Card>
  );
}

function NotificationDetail({ notification }: { notification: Notification }): ReactNode {
  const { id, template, deliveries, campaignId, digestId, data } = notification;
  const nameOf = useTemplateName();
  return (
    <Page
      back={{ href: "/deliveries", label: "Deliveries" }}
      title={template ? `Request for ${nameOf(template)}` : "Request"}
      badge={<NotificationBadge notification={notification} />}
    >
      <AccountPanel account={notification} tone={lookOf(notification)[1]} />
      <div className="grid items-start gap-5 xl:grid-cols-[28rem_minmax(0,1fr)]">
        <Details notification={notification} />
        <div className="flex min-w-0 flex-col gap-5">
          {deliveries.length > 0 && (
            <Section
              title={digestId ? "The digest's deliveries" : "Deliveries"}
              actions={
                campaignId && <FactLink href={`/deliveries?notification=${id}`}>See them all</FactLink>
              }
            >
              <DataTable
                label="Deliveries"
                rows={deliveries}
                columns={columns}
                rowKey={(delivery) => delivery.id}
                href={deliveryHref}
              />
            </Section>
          )}
          <RequestData data={data} />
        </div>
      </div>
    </Page>
  );
}

function isUnderWay({ state, deliveries }: Notification): boolean {
  return state === "created" || deliveries.some((one) => one.state === "queued" || one.state === "sending");
}

export default function NotificationPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const query = useQuery(
    trpc.notifications.get.queryOptions(
      { id },
      { refetchInterval: ({ state: { data } }) => (data && isUnderWay(data) ? 1500 : false) },
    ),
  );
  // Whoever has just sent a message again wants to know what becomes of it, which its delivery's page says.
  const follows = useSearchParams().has("follow");
  const [only, another] = query.data?.deliveries ?? [];
  const onward = follows && only && !another && deliveryHref(only);
  const router = useRouter();
  useEffect(() => {
    if (onward) router.replace(onward);
  }, [onward, router]);
  return (
    <Loaded page query={onward ? { ...query, data: undefined } : query}>
      {(notification) => <NotificationDetail notification={notification} />}
    </Loaded>
  );
}
