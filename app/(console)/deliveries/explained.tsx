import Link from "next/link";
import type { ReactNode } from "react";
import type { Outputs } from "#app/_ui/api.ts";
import { Section } from "#app/_ui/card.tsx";
import { CopyButton } from "#app/_ui/copy.tsx";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { channelNames, StateBadge } from "#app/_ui/vocabulary.tsx";
import { NotificationBadge, notificationHref } from "./notification-badge.tsx";
import { useTemplateName } from "../templates/use-template-name.ts";
import { addresseeOf, deliveryHref } from "./columns.tsx";

type Found = Pick<Outputs["support"]["search"], "deliveries" | "notifications"> & { copiedIn?: string[] };

interface Entry {
  href: string;
  title: string;
  subject: string | null;
  badge: ReactNode;
  createdAt: string;
  explanation: string;
}

function entriesOf(
  { deliveries, notifications, copiedIn }: Found,
  nameOf: (template: string) => string,
): Entry[] {
  // A notification's deliveries say more than it does.
  const shown = new Set(deliveries.map((delivery) => delivery.notificationId));
  return [
    ...notifications
      .filter(({ id }) => !shown.has(id))
      .map((notification) => ({
        ...notification,
        href: notificationHref(notification.id),
        title: `Request for ${notification.recipientId ?? "an audience"}`,
        subject: notification.template && nameOf(notification.template),
        badge: <NotificationBadge notification={notification} />,
      })),
    ...deliveries.map((delivery) => ({
      ...delivery,
      href: deliveryHref(delivery),
      title: `${channelNames[delivery.channel]} to ${addresseeOf(delivery)}${copiedIn?.includes(delivery.notificationId) ? ", with a copy for this address" : ""}`,
      subject: delivery.campaignName ?? nameOf(delivery.template),
      badge: <StateBadge state={delivery.state} />,
    })),
  ].toSorted((a, b) => b.createdAt.localeCompare(a.createdAt));
}

/** Deliveries and requests that have none, newest first, each with its sentence. */
export function ExplainedMessages({ found, actions }: { found: Found; actions?: ReactNode }): ReactNode {
  const entries = entriesOf(found, useTemplateName());
  if (entries.length === 0) return null;
  return (
    <Section title="Latest messages" actions={actions}>
      <ul aria-label="Latest messages" className="divide-y overflow-clip rounded-xl border shadow-card">
        {entries.map(({ href, title, subject, badge, createdAt, explanation }) => (
          <li key={href} className="relative flex items-start gap-3 px-4 py-3 hover:bg-subtle">
            <div className="min-w-0 flex-1">
              <div className="flex flex-wrap items-center gap-x-3 gap-y-1">
                {badge}
                <Link
                  href={href}
                  prefetch={false}
                  className="min-w-0 font-medium wrap-anywhere outline-none after:absolute after:inset-0 after:-outline-offset-2 after:outline-accent focus-visible:after:outline-2"
                >
                  {title}
                </Link>
                <span className="min-w-0 wrap-anywhere text-muted">{subject}</span>
                <span className="relative text-muted sm:ml-auto">
                  <RelativeTime at={createdAt} />
                </span>
              </div>
              <p className="mt-1.5 wrap-anywhere">{explanation}</p>
            </div>
            <CopyButton text={explanation} label="Copy the explanation" className="relative -mt-0.5" />
          </li>
        ))}
      </ul>
    </Section>
  );
}
