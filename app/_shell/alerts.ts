import { useQuery } from "@tanstack/react-query";
import type { Alert } from "#server/insight/alerts/alerts.ts";
import { trpc } from "../_ui/api.ts";

const operations = { href: "/operations", label: "Open operations" };
const providers = { href: "/providers", label: "Open providers" };
const sms = { href: "/settings/sms", label: "Open SMS settings" };

/** Where each kind of alert can be dealt with. */
export const alertRemedies: Record<Alert["kind"], { href: string; label: string }> = {
  database_unavailable: operations,
  no_worker: operations,
  provider_down: operations,
  lane_behind: operations,
  outbox_unreadable: operations,
  credentials_rejected: providers,
  quota_spent: providers,
  sms_budget_low: sms,
  sms_budget_spent: sms,
  sms_country: { href: "/deliveries?reason=sms_country", label: "See which" },
  no_provider: providers,
  mailbox_unreadable: providers,
  campaign_paused: { href: "/campaigns", label: "Open campaigns" },
  webhook_failing: { href: "/webhooks", label: "Open webhooks" },
  dead_letters: { href: "/dead-letters", label: "Open dead letters" },
  failed_notifications: { href: "/dead-letters/notifications", label: "See which" },
};

export function useOpenAlerts(): Alert[] | undefined {
  return useQuery(trpc.operations.alerts.queryOptions({ state: "open" }, { refetchInterval: 5000 })).data
    ?.data;
}
