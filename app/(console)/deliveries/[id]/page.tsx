"use client";

import { useQuery } from "@tanstack/react-query";
import { FileX } from "lucide-react";
import { useParams } from "next/navigation";
import type { ReactNode } from "react";
import { type Outputs, trpc } from "#app/_ui/api.ts";
import { Card, Facts, Section } from "#app/_ui/card.tsx";
import { CopyId } from "#app/_ui/copy.tsx";
import { DataTable } from "#app/_ui/data-table.tsx";
import { humanize } from "#app/_ui/format.ts";
import { Page } from "#app/_ui/page-frame.tsx";
import { MessagePreview } from "#app/_ui/previews.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { useMasked } from "#app/_ui/viewer.ts";
import { channelNames, StateBadge, stateTones } from "#app/_ui/vocabulary.tsx";
import { useTemplateName } from "../../templates/use-template-name.ts";
import { languageName } from "../../templates/languages.ts";
import { notificationHref } from "../notification-badge.tsx";
import { profileHref } from "../../_audience/people.ts";
import { AccountPanel } from "../account.tsx";
import { addresseeOf, deliveryColumns, deliveryHref } from "../columns.tsx";
import { FactLink } from "../fact-link.tsx";
import { RequestData } from "../request-data.tsx";
import { DeliveryActions } from "./actions.tsx";
import { Timeline } from "./timeline.tsx";

type Delivery = Outputs["deliveries"]["get"];

const siblingColumns = (["channel", "state", "to", "provider"] as const).map((name) => deliveryColumns[name]);

function linkTo(href: string, text: string): ReactNode {
  return <FactLink href={href}>{text}</FactLink>;
}

function Content({ delivery: { content, channel, address, hasSecrets } }: { delivery: Delivery }): ReactNode {
  if (useMasked()) {
    return (
      <Card title="Content">
        <p className="text-muted">Hidden from viewers.</p>
      </Card>
    );
  }
  if (!content) {
    return (
      <Card title="Content">
        <EmptyState icon={FileX} manual={false} title="Not rendered">
          A message is rendered just before it goes to a provider, and this one has not come that far.
        </EmptyState>
      </Card>
    );
  }
  return (
    <Card title="Content" description={hasSecrets && "Secret variables are masked."}>
      <MessagePreview channel={channel} content={content} to={address} />
      {"subject" in content && (content.cc ?? content.bcc ?? content.attachments) && (
        <Facts
          items={{
            Cc: content.cc?.join(", "),
            Bcc: content.bcc?.join(", "),
            Attachments: content.attachments?.join(", "),
          }}
        />
      )}
    </Card>
  );
}

function Details({ delivery }: { delivery: Delivery }): ReactNode {
  const { recipientId, template, campaignId, providerMessageId, currentAddress } = delivery;
  const nameOf = useTemplateName();
  return (
    <Card title="Details">
      <Facts
        items={{
          Recipient: delivery.recipientDeleted
            ? "Deleted"
            : linkTo(profileHref(recipientId), delivery.recipientName ?? addresseeOf(delivery)),
          Address: (delivery.recipientName !== null || delivery.channel === "push") && delivery.address,
          "Address now": currentAddress !== delivery.address && currentAddress,
          Template: linkTo(
            `/templates/${template}`,
            `${nameOf(template)}, version ${delivery.templateVersion}`,
          ),
          Campaign:
            campaignId !== null &&
            linkTo(`/campaigns/${campaignId}`, delivery.campaignName ?? `Campaign ${campaignId}`),
          Language: delivery.locale && languageName(delivery.locale),
          Lane: humanize(delivery.lane),
          Provider: delivery.provider,
          // Calls during an outage spend none, and a 0 would contradict the timeline.
          Attempts: delivery.attempts > 0 && delivery.attempts,
          Request: linkTo(notificationHref(delivery.notificationId), "What was asked for"),
          Delivery: <CopyId value={delivery.id} />,
          Notification: <CopyId value={delivery.notificationId} />,
          Trace: <CopyId value={delivery.traceId} />,
          "Provider's id": providerMessageId && <CopyId value={providerMessageId} />,
        }}
      />
    </Card>
  );
}

function DeliveryDetail({ delivery }: { delivery: Delivery }): ReactNode {
  const { state, siblings, data } = delivery;
  return (
    <Page
      back={{ href: "/deliveries", label: "Deliveries" }}
      title={`${channelNames[delivery.channel]} to ${addresseeOf(delivery)}`}
      badge={<StateBadge state={state} />}
    >
      <AccountPanel account={delivery} tone={stateTones[state]}>
        <DeliveryActions delivery={delivery} />
      </AccountPanel>
      <div className="grid items-start gap-5 xl:grid-cols-[24rem_minmax(0,1fr)]">
        <div className="flex min-w-0 flex-col gap-5">
          <Card title="Timeline" description="In the workspace’s time zone.">
            <Timeline steps={delivery.timeline} />
          </Card>
          <Details delivery={delivery} />
        </div>
        <div className="flex min-w-0 flex-col gap-5">
          <Content delivery={delivery} />
          {siblings.length > 0 && (
            <Section title="The same notification, elsewhere">
              <DataTable
                label="Other channels"
                rows={siblings}
                columns={siblingColumns}
                rowKey={(sibling) => sibling.id}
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

const pollMs: Partial<Record<Delivery["state"], number>> = {
  queued: 1500,
  sending: 1000,
  sent: 5000,
  unknown: 5000,
};

export default function DeliveryPage(): ReactNode {
  const { id } = useParams<{ id: string }>();
  const query = useQuery(
    trpc.deliveries.get.queryOptions(
      { id },
      { refetchInterval: ({ state: { data } }) => (data && pollMs[data.state]) ?? false },
    ),
  );
  return (
    <Loaded page query={query}>
      {(delivery) => <DeliveryDetail delivery={delivery} />}
    </Loaded>
  );
}
