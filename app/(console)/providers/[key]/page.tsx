"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { Trash2 } from "lucide-react";
import { useParams, useRouter } from "next/navigation";
import type { ReactNode } from "react";
import { toast } from "sonner";
import { trpc } from "#app/_ui/api.ts";
import { Badge } from "#app/_ui/badge.tsx";
import { Button } from "#app/_ui/button.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { Loaded } from "#app/_ui/states.tsx";
import { useCan } from "#app/_ui/viewer.ts";
import { channelNames } from "#app/_ui/vocabulary.tsx";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";
import { ProviderForm } from "../provider-form.tsx";
import { TypeSummary } from "../type-summary.tsx";
import { WebhookCard } from "../webhook-card.tsx";
import { DkimCard } from "./dkim-card.tsx";
import { TestCard } from "./test-card.tsx";

function RemoveButton({ provider }: { provider: ProviderView }): ReactNode {
  const confirm = useConfirm();
  const router = useRouter();
  const remove = useMutation(
    trpc.providers.remove.mutationOptions({
      meta: { refreshOnly: trpc.providers.sandboxChannels.pathKey() },
      onSuccess() {
        toast.success("Provider removed");
        router.push("/providers");
      },
    }),
  );

  async function ask(): Promise<void> {
    const reports = provider.webhookUrl ? " Its later reports of bounces and deliveries are refused." : "";
    const confirmed = await confirm({
      title: `Remove “${provider.key}”?`,
      description: `${channelNames[provider.channel]} messages go to the channel's next provider, or wait if there is none.${reports} Past deliveries are kept.`,
      action: "Remove provider",
      danger: true,
    });
    if (confirmed) remove.mutate({ key: provider.key, seen: provider });
  }

  return (
    <Button icon={Trash2} loading={remove.isPending} onClick={() => void ask()}>
      Remove
    </Button>
  );
}

function ProviderDetail({ provider, type }: { provider: ProviderView; type: ProviderType }): ReactNode {
  const canWrite = useCan("providers:write");
  return (
    <Page
      title={provider.key}
      description={<TypeSummary {...type} />}
      back={{ href: "/providers", label: "Providers" }}
      badge={<Badge>{`${type.name} · ${channelNames[provider.channel]}`}</Badge>}
      actions={canWrite && <RemoveButton provider={provider} />}
    >
      {!provider.readable && (
        <Notice tone="bad" title="These settings cannot be read">
          They were saved under a BELFRY_SECRET that has since been forgotten. Enter them again.
        </Notice>
      )}
      {provider.problems.length > 0 && (
        <Notice tone="warn" title="These settings need changing">
          {provider.problems.join(" ")}
        </Notice>
      )}
      <div className="grid items-start gap-4 xl:grid-cols-[minmax(0,1fr)_25rem]">
        <ProviderForm
          key={`${provider.key} ${provider.type}`}
          type={type}
          provider={provider}
          onSaved={() => toast.success("Provider saved")}
        />
        <div className="flex min-w-0 flex-col gap-4">
          {canWrite && <TestCard provider={provider} />}
          {provider.dkimRecord && <DkimCard {...provider.dkimRecord} />}
          <WebhookCard type={type} providerKey={provider.key} provider={provider} />
        </div>
      </div>
    </Page>
  );
}

export default function ProviderPage(): ReactNode {
  const key = decodeURIComponent(useParams<{ key: string }>().key).replace(/^~/, "");
  // Never from the cache: the form starts from what it is first given.
  const provider = useQuery(trpc.providers.get.queryOptions({ key }, { refetchInterval: 5000, gcTime: 0 }));
  const types = useQuery(trpc.providers.types.queryOptions());
  return (
    <Loaded query={provider} page>
      {(found) => (
        <Loaded query={types} page>
          {({ data }) => {
            const type = data.find((candidate) => candidate.type === found.type);
            return type && <ProviderDetail provider={found} type={type} />;
          }}
        </Loaded>
      )}
    </Loaded>
  );
}
