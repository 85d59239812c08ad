import { readdirSync } from "node:fs";
import { join } from "node:path";
import type { Belfry } from "#e2e/belfry.ts";
import { formatDeliveryId, formatNotificationId } from "#server/channels/messages/ids.ts";
import { seededPerson } from "../ledger/people.ts";

/** Every page of the console whose address holds no id. */
function plainPages(): string[] {
  const files = readdirSync(join(import.meta.dirname, "../../app/(console)"), {
    recursive: true,
    encoding: "utf8",
  });
  return files
    .filter((file) => file.endsWith("page.tsx") && !file.includes("["))
    .map((file) => `/${file.replace(/\/?page\.tsx$/, "")}`)
    .toSorted();
}

interface Sample {
  notificationId: string;
  id: string;
  address: string;
  traceId: string;
  idempotencyKey: string;
  messageId: string;
}

/** The pages to time, by name: all plain ones, one of each kind with an id, and the look-ups and filters. */
export async function pathsToTime(belfry: Belfry, runningCampaign: string): Promise<Record<string, string>> {
  const [old] = await belfry.sql<Sample>(`
    select notification_id as "notificationId", d.id, address, trace_id as "traceId",
      idempotency_key as "idempotencyKey", provider_message_id as "messageId"
    from belfry.deliveries d join belfry.notifications n on n.id = notification_id
    where channel = 'email' and d.state = 'delivered' and d.campaign_id is null order by notification_id limit 1`);
  if (!old) throw new Error("The ledger has not been seeded.");
  const notificationId = Number(old.notificationId);
  const delivery = formatDeliveryId({ notificationId, id: Number(old.id) });
  const person = seededPerson(70);
  await belfry.api("PUT", "/segments/pro", {
    name: "Pro",
    filter: { field: "attributes.plan", op: "eq", value: "Pro" },
  });

  const lookUps = {
    "an address": old.address,
    "a phone number": person.phone.replace(/^(\+44)(\d{4})/, "$1 $2 "),
    "a name": "chloe dubois",
    "a recipient's id": person.id,
    "a notification's id": formatNotificationId(notificationId),
    "a trace id": old.traceId,
    "a provider's message id": old.messageId,
    "an idempotency key": old.idempotencyKey,
    "text that nothing holds": "zzyzx",
  };
  const paths = [
    ...plainPages(),
    "/?range=30d",
    "/analytics?range=24h&split=template",
    "/analytics?range=30d&split=domain",
    "/analytics?range=12m&split=campaign",
    "/analytics?range=30d&template=order-shipped&split=locale",
    "/deliveries?state=unknown",
    "/deliveries?reason=render_error",
    "/deliveries?engagement=complained",
    "/deliveries?campaign=2&state=bounced",
    "/deliveries?channel=sms&locale=de",
    "/deliveries?domain=other&state=failed",
    "/deliveries?domain=company7.example",
    "/deliveries?q=dubois",
    "/deliveries?state=bounced&sort=createdAt",
    "/recipients?q=dubois",
    "/recipients?sort=createdAt",
    "/campaigns?sort=-openRate",
    "/lists/customers",
    "/segments/pro",
    "/templates/order-shipped",
    "/providers/email",
  ];
  return {
    ...Object.fromEntries(paths.map((path) => [path, path])),
    "a delivery": `/deliveries/${delivery}`,
    "a notification": `/notifications/${formatNotificationId(notificationId)}`,
    "why not, of a campaign": `/recipients/${person.id}/why-not?campaign=2`,
    "why not, of a template": `/recipients/${person.id}/why-not?template=order-shipped`,
    "a recipient": `/recipients/${person.id}`,
    "a finished campaign": "/campaigns/2",
    "a running campaign": runningCampaign,
    ...Object.fromEntries(
      Object.entries(lookUps).map(([name, q]) => [
        `look-up of ${name}`,
        `/look-up?q=${encodeURIComponent(q)}`,
      ]),
    ),
  };
}
