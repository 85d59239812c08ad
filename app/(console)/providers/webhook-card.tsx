"use client";

import type { ReactNode } from "react";
import { Card, Facts } from "#app/_ui/card.tsx";
import { Code, CodeBlock } from "#app/_ui/copy.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { useViewer } from "#app/_ui/viewer.ts";
import { takesCallbacks } from "#server/platform/network/local-hosts.ts";
import type { ProviderType, ProviderView } from "#server/providers/setup/providers.ts";

function Contact({ provider: { lastEventAt, mailbox, config } }: { provider: ProviderView }): ReactNode {
  const hasMailbox = config.imapHost !== undefined;
  return (
    <>
      <Facts
        items={{
          "Last event": lastEventAt ? <RelativeTime at={lastEventAt} /> : "None yet",
          "Mailbox read": hasMailbox && (mailbox?.readAt ? <RelativeTime at={mailbox.readAt} /> : "Not yet"),
        }}
      />
      {hasMailbox && mailbox?.error && (
        <Notice tone="bad" title="The mailbox cannot be read">
          <p className="mt-1 font-mono text-xs">{mailbox.error}</p>
        </Notice>
      )}
    </>
  );
}

interface WebhookCardProps {
  type: ProviderType;
  providerKey: string;
  /** Left out for a new one. */
  provider?: ProviderView;
}

export function WebhookCard({ type, providerKey, provider }: WebhookCardProps): ReactNode {
  const { url } = useViewer();
  // A mail server's hook is one way among others, and may well be on this machine.
  const optional = type.type === "smtp";
  if (!type.webhookHelp || (optional && !provider)) return null;
  return (
    <Card title={optional ? "Bounce reports" : "Webhook"} description={type.webhookHelp}>
      <CodeBlock label="Webhook address" code={`${url}/hooks/${providerKey}`} />
      {!optional && !takesCallbacks(url) && !provider?.lastEventAt && (
        <Notice tone="warn">
          The internet cannot reach this address, so{" "}
          {type.type === "twilio"
            ? "STOP and START replies will not reach Belfry"
            : "messages will stay at “sent”"}
          . Set <Code>BELFRY_URL</Code> to Belfry's public address.
        </Notice>
      )}
      {provider && <Contact provider={provider} />}
    </Card>
  );
}
