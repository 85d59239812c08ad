import type { Column } from "#app/_ui/data-table.tsx";
import { humanize } from "#app/_ui/format.ts";
import { RelativeTime } from "#app/_ui/relative-time.tsx";
import { ChannelLabel, reasonNames, StateBadge } from "#app/_ui/vocabulary.tsx";
import type { DeliveryView } from "#server/ledger/deliveries/views.ts";
import { contactFieldOf } from "#server/channels/registry.ts";

export function deliveryHref({ id }: DeliveryView): string {
  return `/deliveries/${id}`;
}

/** A device token says little to a person. */
export function addresseeOf({ channel, address, recipientName, recipientId }: DeliveryView): string {
  return (contactFieldOf(channel) ? address : null) ?? recipientName ?? recipientId;
}

export const deliveryColumns = {
  to: {
    header: "To",
    className: "max-w-72",
    cell: (delivery) => <span className="block sm:truncate">{addresseeOf(delivery)}</span>,
  },
  state: {
    header: "State",
    cell: ({ state, reason }) => (
      <span className="flex flex-wrap items-center gap-x-2">
        <StateBadge state={state} />
        {reason && <span className="text-xs text-muted">{reasonNames[reason]}</span>}
      </span>
    ),
  },
  template: {
    header: "Template",
    className: "max-w-56 sm:truncate",
    cell: ({ template }: Pick<DeliveryView, "template">) => template,
  },
  channel: {
    header: "Channel",
    cell: ({ channel }: Pick<DeliveryView, "channel">) => <ChannelLabel channel={channel} />,
  },
  lane: { header: "Lane", hideOnPhone: true, className: "text-muted", cell: ({ lane }) => humanize(lane) },
  provider: {
    header: "Provider",
    hideOnPhone: true,
    className: "max-w-40 truncate text-muted",
    cell: ({ provider }: Pick<DeliveryView, "provider">) => provider ?? "–",
  },
  created: {
    header: "Created",
    sort: "-createdAt",
    align: "right",
    className: "text-muted",
    cell: ({ createdAt }) => <RelativeTime at={createdAt} />,
  },
} satisfies Record<string, Column<DeliveryView, "-createdAt">>;
