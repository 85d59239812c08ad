"use client";

import { BellRing, Inbox } from "lucide-react";
import type { ReactNode } from "react";
import type { Channel, Content } from "#server/channels/registry.ts";
import { Facts } from "./card.tsx";
import { cn } from "./cn.ts";
import { CodeBlock } from "./copy.tsx";
import { Tabs } from "./tabs.tsx";

/** Authored HTML, with no scripts and no access to the console's origin. Its links open in a new tab. */
export function EmailFrame({ html, className }: { html: string; className?: string }): ReactNode {
  return (
    <iframe
      title="Email preview"
      sandbox="allow-popups allow-popups-to-escape-sandbox"
      referrerPolicy="no-referrer"
      srcDoc={`${html}<base target="_blank">`}
      className={cn("block h-130 w-full rounded-lg border bg-white scheme-light", className)}
    />
  );
}

function EmailPreview({ content, to }: { content: Content["email"]; to?: string | null }): ReactNode {
  const subject = (
    <span dir="auto" className="inline-block font-medium">
      {content.subject}
    </span>
  );
  return (
    <div className="flex min-w-0 flex-col gap-3">
      <Facts items={{ Subject: subject, From: content.from, "Reply to": content.replyTo, To: to }} />
      <Tabs
        label="Email format"
        tabs={[
          { value: "preview", label: "Preview", content: <EmailFrame html={content.html} /> },
          { value: "text", label: "Text", content: <CodeBlock label="Plain text" code={content.text} /> },
          { value: "html", label: "HTML", content: <CodeBlock label="HTML source" code={content.html} /> },
        ]}
      />
    </div>
  );
}

const phone =
  "mx-auto min-h-56 w-full max-w-80 rounded-t-4xl border-6 border-b-0 border-line-strong px-3 pt-5 pb-8";
const message = "wrap-anywhere whitespace-pre-wrap";

function SmsPreview({ content, to }: { content: Content["sms"]; to?: string | null }): ReactNode {
  return (
    <div className={cn(phone, "bg-surface")}>
      <p className="-mx-3 border-b pb-3 text-center text-xs text-muted">{to ?? "Text message"}</p>
      <p
        dir="auto"
        className={cn(message, "mt-4 w-fit max-w-[88%] rounded-2xl rounded-bl-sm bg-hover px-3 py-2")}
      >
        {content.body}
      </p>
    </div>
  );
}

function PushPreview({ content }: { content: Content["push"] }): ReactNode {
  return (
    <div className={cn(phone, "bg-linear-to-b from-[#2b2140] to-[#8a4526] text-white")}>
      <p aria-hidden className="py-3 text-center text-5xl font-light tracking-tight">
        9:00
      </p>
      <div className="mt-2 flex gap-2.5 rounded-2xl bg-black/35 p-3">
        <span className="flex size-8 shrink-0 items-center justify-center rounded-lg bg-white/20">
          <BellRing />
        </span>
        <div dir="auto" className={cn(message, "min-w-0 flex-1")}>
          <p className="font-semibold">{content.title}</p>
          <p>{content.body}</p>
        </div>
      </div>
      {content.url && <p className="mt-3 text-center text-xs wrap-anywhere">Opens {content.url}</p>}
    </div>
  );
}

function InAppPreview({ content }: { content: Content["inApp"] }): ReactNode {
  return (
    <div className="mx-auto w-full max-w-sm rounded-xl border bg-raised shadow-card">
      <p className="flex items-center gap-2 border-b px-4 py-2.5 font-medium">
        <Inbox className="text-muted" /> Inbox
      </p>
      <div className="flex gap-3 p-4">
        <span className="mt-1.5 size-2 shrink-0 rounded-full bg-accent" />
        <div dir="auto" className={cn(message, "min-w-0 flex-1")}>
          <p className="font-medium">{content.title}</p>
          <p className="text-muted">{content.body}</p>
          {content.url && <p className="mt-1.5 text-xs text-muted">Opens {content.url}</p>}
        </div>
      </div>
    </div>
  );
}

interface MessagePreviewProps {
  channel: Channel;
  content: Content[Channel];
  to?: string | null;
}

const previews: { [C in Channel]: (props: { content: Content[C]; to?: string | null }) => ReactNode } = {
  email: EmailPreview,
  sms: SmsPreview,
  push: PushPreview,
  inApp: InAppPreview,
};

export function MessagePreview({ channel, content, to }: MessagePreviewProps): ReactNode {
  const Preview = previews[channel] as (props: Omit<MessagePreviewProps, "channel">) => ReactNode;
  return <Preview content={content} to={to} />;
}
