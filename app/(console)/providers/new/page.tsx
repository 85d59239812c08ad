"use client";

import { useQuery } from "@tanstack/react-query";
import { FlaskConical, Webhook } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { useQueryState } from "nuqs";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { channelIcons, channelNames } from "#app/_ui/vocabulary.tsx";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";
import { providerHref } from "../describe.ts";
import { ProviderForm } from "../provider-form.tsx";
import { TypeSummary } from "../type-summary.tsx";

function TypeLink({ type, name, summary, channel }: ProviderType): ReactNode {
  const [Icon, channels] = channel
    ? [channelIcons[channel], channelNames[channel]]
    : type === "sandbox"
      ? [FlaskConical, "Any channel"]
      : [Webhook, "SMS or push"];
  return (
    <Link
      href={`/providers/new?type=${type}`}
      className="flex h-full flex-col gap-1 rounded-xl border bg-surface p-4 shadow-card hover:border-line-strong hover:bg-subtle"
    >
      <span className="mb-2 flex items-start justify-between">
        <span className="flex size-9 items-center justify-center rounded-lg bg-accent-soft text-accent">
          <Icon className="size-4.5" />
        </span>
        <Badge>{channels}</Badge>
      </span>
      <span className="font-semibold">{name}</span>
      <span className="text-muted">{summary}</span>
    </Link>
  );
}

function ChooseType({ types }: { types: ProviderType[] }): ReactNode {
  return (
    <Page title="Add a provider" back={{ href: "/providers", label: "Providers" }}>
      <ul className="grid gap-4 sm:grid-cols-2 lg:grid-cols-3">
        {types.map((type) => (
          <li key={type.type}>
            <TypeLink {...type} />
          </li>
        ))}
      </ul>
    </Page>
  );
}

function AddProvider({ type, providers }: { type: ProviderType; providers: ProviderView[] }): ReactNode {
  const router = useRouter();
  // Never from the cache: the form starts from what it is first given.
  const settings = useQuery(trpc.settings.get.queryOptions({}, { gcTime: 0 }));
  const onlySandboxes = providers.length > 0 && providers.every((provider) => provider.type === "sandbox");

  function onSaved({ key }: ProviderView): void {
    toast.success("Provider added");
    router.push(providerHref(key));
  }

  return (
    <Page
      title={`Add ${type.name}`}
      description={<TypeSummary {...type} />}
      back={{ href: "/providers/new", label: "All types" }}
    >
      <div className="flex max-w-3xl flex-col gap-4">
        {onlySandboxes && type.type !== "sandbox" && (
          <Notice title="This ends the sandbox">
            From now on messages reach real people, and those on a channel without a provider wait for one.
          </Notice>
        )}
        <Loaded query={settings}>
          {({ sms }) => <ProviderForm type={type} others={providers} sms={sms} onSaved={onSaved} />}
        </Loaded>
      </div>
    </Page>
  );
}

export default function NewProviderPage(): ReactNode {
  const [chosen] = useQueryState("type");
  const types = useQuery(trpc.providers.types.queryOptions());
  const providers = useQuery(trpc.providers.list.queryOptions({ limit: 1000 }));
  const type = types.data?.data.find((candidate) => candidate.type === chosen);
  return type ? (
    <Loaded query={providers} page>
      {({ data }) => <AddProvider key={type.type} type={type} providers={data} />}
    </Loaded>
  ) : (
    <Loaded query={types} page>
      {({ data }) => <ChooseType types={data} />}
    </Loaded>
  );
}
