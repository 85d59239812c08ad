"use client";

import { useMutation, useQuery } from "@tanstack/react-query";
import { FlaskConical, SearchX, Trash2 } from "lucide-react";
import Link from "next/link";
import { useRouter } from "next/navigation";
import { parseAsString, parseAsStringLiteral } from "nuqs";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Card } from "#app/_ui/card.tsx";
import { useConfirm } from "#app/_ui/confirm.tsx";
import { FilterBar, SearchFilter, SelectFilter, useUrlFilters } from "#app/_ui/filters.tsx";
import { Page } from "#app/_ui/page-frame.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { usePaged } from "#app/_ui/use-paged.ts";
import { useCan } from "#app/_ui/viewer.ts";
import { channelOptions } from "#app/_ui/vocabulary.tsx";
import { channels } from "#server/channels/registry.ts";
import { Mailbox } from "./mailbox.tsx";

const pollMs = 2000;

function ClearButton(): ReactNode {
  const confirm = useConfirm();
  const router = useRouter();
  const clear = useMutation(
    trpc.providers.clearSandbox.mutationOptions({
      meta: { refreshOnly: trpc.providers.sandboxMessages.pathKey() },
      onSuccess: () => router.replace("/sandbox"),
    }),
  );

  async function ask(): Promise<void> {
    const confirmed = await confirm({
      title: "Empty the sandbox?",
      description: "Every message in it is deleted. Their deliveries stay.",
      action: "Delete messages",
      danger: true,
    });
    if (confirmed) clear.mutate({});
  }

  return (
    <Button icon={Trash2} loading={clear.isPending} onClick={() => void ask()}>
      Empty sandbox
    </Button>
  );
}

function NothingYet(): ReactNode {
  const isStaging = Boolean(useQuery(trpc.settings.allowList.queryOptions()).data?.allowTo);
  const inUse = useQuery(trpc.providers.sandboxChannels.queryOptions()).data?.length !== 0 || isStaging;
  const [href, label] = inUse ? ["/templates", "Choose a template to send"] : ["/providers", "See providers"];
  const action = (
    <Button asChild>
      <Link href={href} prefetch={false}>
        {label}
      </Link>
    </Button>
  );
  return (
    <EmptyState icon={FlaskConical} title="No messages" action={action}>
      {inUse
        ? "Send a notification, a test or a campaign, and it appears here."
        : "No channel goes to the sandbox now. To use it again, add it as a provider."}
    </EmptyState>
  );
}

export default function SandboxPage(): ReactNode {
  const canClear = useCan("providers:write");
  const filters = useUrlFilters({ q: parseAsString, channel: parseAsStringLiteral(channels) });
  const messages = usePaged(trpc.providers.sandboxMessages, filters.values, () => pollMs);
  const hasAny = Boolean(messages.rows?.length);

  const nothing = filters.active ? (
    <EmptyState
      icon={SearchX}
      manual={false}
      title="Nothing matches"
      action={<Button onClick={filters.clear}>Clear filters</Button>}
    >
      Search for part of an address, or a recipient's id.
    </EmptyState>
  ) : (
    <NothingYet />
  );
  return (
    <Page
      title="Sandbox"
      description="Messages that were kept here instead of being sent. They reached nobody, apart from in-app ones, and are deleted after 7 days."
      actions={canClear && hasAny && <ClearButton />}
    >
      {(hasAny || filters.active) && (
        <FilterBar filters={filters}>
          <SearchFilter placeholder="Address or recipient id" />
          <SelectFilter name="channel" label="Channel" options={channelOptions} />
        </FilterBar>
      )}
      <Loaded query={{ ...messages, data: messages.rows }}>
        {(rows) =>
          rows.length > 0 ? <Mailbox messages={rows} query={messages} /> : <Card flush>{nothing}</Card>
        }
      </Loaded>
    </Page>
  );
}
