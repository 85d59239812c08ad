"use client";

import { useQuery } from "@tanstack/react-query";
import { Plug, Plus } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { type Column, DataTable } from "#app/_ui/data-table.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { ChannelLabel } from "#app/_ui/vocabulary.tsx";
import { groupBy } from "#server/platform/base/collections.ts";
import { channelWords, outsideChannels } from "#server/channels/registry.ts";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";
import type { Category } from "#server/channels/messages/category.ts";
import type { Status } from "../operations/pause.tsx";
import { limitsOf, providerHref } from "./describe.ts";
import { gapsIn, type Role, roleOf, takesWords } from "#server/providers/setup/roles.ts";

interface Row {
  provider: ProviderView;
  type: ProviderType;
  role: Role;
  takes: string;
  status: Status["providers"][number] | undefined;
}

function RoleBadge({ provider, role: { rank, share }, status }: Row): ReactNode {
  if (provider.type === "sandbox") return <Badge tone="warn">Sends nothing</Badge>;
  if (!provider.readable) return <Badge tone="bad">Needs setting up again</Badge>;
  if (status?.paused) return <Badge tone="warn">Paused</Badge>;
  if (status?.condition === "quota_spent") return <Badge tone="warn">Quota used up</Badge>;
  if (status?.condition === "failing") return <Badge tone="bad">Failing</Badge>;
  const label = [rank === 0 ? "Primary" : `Fallback ${rank}`, share].filter(Boolean).join(" · ");
  return <Badge tone={rank === 0 ? "good" : undefined}>{label}</Badge>;
}

const columns: Column<Row>[] = [
  { header: "Provider", cell: ({ provider }) => provider.key },
  { header: "Channel", cell: ({ provider }) => <ChannelLabel channel={provider.channel} /> },
  { header: "Type", cell: ({ type }) => type.name },
  { header: "Role", cell: (row) => <RoleBadge {...row} /> },
  { header: "Takes", cell: ({ takes }) => takes },
  {
    header: "Sender",
    className: "text-muted",
    cell: ({ provider: { config } }) =>
      typeof config.from === "string" ? config.from.replace(/^.*<|>$/g, "") : "–",
  },
  {
    header: "Limit",
    className: "min-w-24 text-muted",
    cell: ({ provider, type }) => limitsOf(provider, type),
  },
  {
    header: "Last event",
    className: "text-muted",
    cell: ({ provider: { lastEventAt } }) => (lastEventAt ? <RelativeTime at={lastEventAt} /> : "–"),
  },
];

function toRows(
  providers: ProviderView[],
  types: ProviderType[],
  categories: Category[],
  statuses: Status["providers"] = [],
): Row[] {
  return outsideChannels.flatMap((channel) =>
    providers
      .filter((provider) => provider.channel === channel)
      .flatMap((provider) =>
        types
          .filter(({ type }) => type === provider.type)
          .map((type) => ({
            provider,
            type,
            role: roleOf(provider, providers, categories),
            takes: takesWords(provider, categories),
            status: statuses.find(({ key }) => key === provider.key),
          })),
      ),
  );
}

export default function ProvidersPage(): ReactNode {
  const canWrite = useCan("providers:write");
  const providers = useQuery(trpc.providers.list.queryOptions({ limit: 1000 }));
  const types = useQuery(trpc.providers.types.queryOptions());
  const status = useQuery(trpc.operations.status.queryOptions(undefined, { refetchInterval: 5000 }));
  const categories = useQuery(trpc.templates.categories.queryOptions({ limit: 1000 }));
  const rows =
    providers.data &&
    types.data &&
    categories.data &&
    toRows(providers.data.data, types.data.data, categories.data.data, status.data?.providers);
  const unserved = outsideChannels.filter((channel) =>
    rows?.every(({ provider }) => provider.channel !== channel),
  );
  const names = new Intl.ListFormat("en-GB", { type: "disjunction" }).format(
    unserved.map((channel) => channelWords[channel]),
  );
  const add = canWrite && (
    <Button variant="primary" icon={Plus} asChild>
      <Link href="/providers/new">Add provider</Link>
    </Button>
  );

  return (
    <Page
      title="Providers"
      description="The services that carry your messages. Those of equal priority share the load, and a fallback takes over in an outage. In-app messages need none."
      actions={add}
    >
      {unserved.length > 0 && Boolean(rows?.length) && (
        <Notice title={`No provider for ${names}`}>
          Messages there wait until you add one, or until they expire.
        </Notice>
      )}
      {[
        ...groupBy(providers.data?.data ?? [], ({ channel, platform }) => platform ?? channelWords[channel]),
      ].map(([medium, own]) => {
        const gaps = gapsIn(own, categories.data?.data ?? []);
        return (
          gaps.length > 0 && (
            <Notice key={medium} tone="warn" title={`Some ${medium} messages would have no provider`}>
              None takes {gaps.join("; ")}. Such messages wait until one does, or until they expire.
            </Notice>
          )
        );
      })}
      <DataTable
        label="Providers"
        query={providers.error ? providers : categories.error ? categories : types}
        rows={rows}
        rowKey={({ provider }) => provider.key}
        href={({ provider }) => providerHref(provider.key)}
        columns={columns}
        empty={
          <EmptyState icon={Plug} title="No providers" action={add}>
            Email, SMS and push messages wait until their channel has one.
          </EmptyState>
        }
      />
    </Page>
  );
}
