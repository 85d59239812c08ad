"use client";

import { useQuery } from "@tanstack/react-query";
import { Lock, Paperclip } from "lucide-react";
import Link from "next/link";
import type { ReactNode } from "react";
import { trpc } from "#app/_ui/api.ts";
import { Button } from "#app/_ui/button.tsx";
import { Facts } from "#app/_ui/card.tsx";
import { Notice } from "#app/_ui/notice.tsx";
import { MessagePreview } from "#app/_ui/previews.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { EmptyState, Loaded } from "#app/_ui/states.tsx";
import { ChannelLabel } from "#app/_ui/vocabulary.tsx";
import type { SandboxMessage } from "#server/providers/setup/sandbox.ts";
import type { Content } from "#server/channels/registry.ts";

function withCopies({ to, content }: SandboxMessage): string {
  const { cc = [], bcc = [] } = content ?? {};
  return [to, ...cc.map((address) => `${address} (cc)`), ...bcc.map((address) => `${address} (bcc)`)].join(
    ", ",
  );
}

function Message({ message }: { message: SandboxMessage }): ReactNode {
  const { channel, content, secret, deliveryId } = message;
  return (
    <>
      <div className="flex min-h-7 flex-wrap items-center gap-x-4 gap-y-2 text-muted">
        <ChannelLabel channel={channel} />
        <RelativeTime at={message.createdAt} />
        {content?.attachments?.map(({ filename, content: base64 }) => (
          <a
            key={filename}
            download={filename}
            href={`data:application/octet-stream;base64,${base64}`}
            className="link wrap-anywhere"
          >
            <Paperclip className="mr-1 inline" />
            {filename}
          </a>
        ))}
        {/* A provider's test message has no delivery. */}
        {deliveryId.startsWith("dlv_") && (
          <Button size="sm" className="ml-auto" asChild>
            <Link href={`/deliveries/${deliveryId}`} prefetch={false}>
              View delivery
            </Link>
          </Button>
        )}
      </div>
      {content ? (
        <>
          {channel === "inApp" && (
            <Notice>This is a copy. The message itself is in their in-app inbox.</Notice>
          )}
          {secret && <Notice>This message holds secret values, so it is deleted after 15 minutes.</Notice>}

          <MessagePreview
            channel={channel}
            content={content as Content[typeof channel]}
            to={withCopies(message)}
          />
          {content.headers && <Facts items={content.headers} />}
        </>
      ) : (
        <EmptyState icon={Lock} manual={false} title="This message holds secret values">
          Only people who may change providers can read it.
        </EmptyState>
      )}
    </>
  );
}

export function MessagePane({ deliveryId }: { deliveryId: string }): ReactNode {
  const message = useQuery(trpc.providers.sandboxMessage.queryOptions({ deliveryId }));
  return <Loaded query={message}>{(found) => <Message message={found} />}</Loaded>;
}
