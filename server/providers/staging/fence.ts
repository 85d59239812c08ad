import { copyAddresses } from "#server/ledger/deliveries/copies.ts";
import { addEvents } from "#server/ledger/deliveries/events.ts";
import { parseDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { type Channel, channelDefinitions, goesToDevices } from "#server/channels/registry.ts";
import type { Connection, Message, Outcome } from "#server/channels/adapter/adapter.ts";
import { storingConnection } from "#server/channels/adapter/own-storage.ts";
import { keepInSandbox } from "#server/channels/adapter/sandbox-messages.ts";
import { publicRecipientId } from "#server/audience/people/identity.ts";
import { type AllowList, isAllowed } from "./allow-list.ts";
import { rejected } from "#server/channels/adapter/outcomes.ts";

/** Mail servers and relays take further recipients from these. */
const addressingHeaders = /^(resent-.*|x-smtpapi|x-msys-api|x-mc-bccaddress)$/i;

/** Those of the addresses or device tokens that BELFRY_ALLOW_TO lets messages go to. */
export async function allowedAmong(
  ctx: Ctx,
  allowTo: AllowList | undefined,
  channel: Channel,
  addresses: string[],
): Promise<Set<string>> {
  if (!allowTo || !goesToDevices(channel))
    return new Set(addresses.filter((to) => isAllowed(allowTo, channel, to)));
  const owners = await ctx.db.query<{ token: string; id: number; externalId: string | null }>(sql`
    select d.token, r.id, r.external_id from belfry.devices d join belfry.recipients r on r.id = d.recipient_id
    where d.token = any(${addresses})`);
  return new Set(
    owners.filter((owner) => isAllowed(allowTo, channel, publicRecipientId(owner))).map(({ token }) => token),
  );
}

function copiesOf({ envelope }: Message): string[] {
  return [...new Set(copyAddresses(envelope))];
}

function onlyTo(allowed: Set<string>, message: Message): Message {
  if (!message.envelope) return message;
  const { cc, bcc, headers } = message.envelope;
  const listed = (addresses?: string[]): string[] | undefined =>
    addresses?.some((to) => allowed.has(to)) ? addresses.filter((to) => allowed.has(to)) : undefined;
  const harmless = Object.entries(headers ?? {}).filter(([name]) => !addressingHeaders.test(name));
  const envelope = { cc: listed(cc), bcc: listed(bcc), headers: headers && Object.fromEntries(harmless) };
  return { ...message, envelope: { ...message.envelope, ...envelope } };
}

/** Keeps what may not leave, and says so in each delivery's timeline. */
async function divert(ctx: Ctx, channel: Channel, messages: Message[], allowed: Set<string>): Promise<void> {
  const kept: Message[] = [];
  const events = messages.flatMap((message) => {
    const key = parseDeliveryId(message.deliveryId);
    if (!key) return [];
    const whole = !allowed.has(message.to);
    const copies = whole ? [] : copiesOf(message).filter((to) => !allowed.has(to));
    if (whole) kept.push(message);
    kept.push(...copies.map((to, n) => ({ ...message, to, deliveryId: `copy${n}_${message.deliveryId}` })));
    if (!whole && copies.length === 0) return [];
    const detail = whole ? undefined : { copies };
    return { key, at: ctx.clock.now(), type: "diverted" as const, detail, eventKey: "diverted" };
  });
  if (kept.length > 0) await keepInSandbox(ctx, channel, kept);
  await addEvents(ctx.db, events);
}

/** Mail to the team may hold a link that signs someone in, which the sandbox would show to all of them. */
function outcomeOfUnlisted({ deliveryId }: Message): Outcome {
  if (parseDeliveryId(deliveryId)) return { kind: "accepted" };
  return rejected("BELFRY_ALLOW_TO does not list this address, so nothing was sent.", "certain");
}

/**
 * The connection, held to BELFRY_ALLOW_TO. Every message leaves through one of these, whoever sends it, so
 * nothing can get round the list.
 */
export function fenced(
  ctx: Ctx,
  allowTo: AllowList | undefined,
  channel: Channel,
  connection: Connection,
): Connection {
  if (!allowTo || channelDefinitions[channel].builtIn) return connection;
  return {
    ...connection,
    close: () => connection.close(),
    async send(messages, requestKey) {
      let allowed = new Set<string>();
      const sandbox = storingConnection(ctx, async () => {
        const addresses = messages.flatMap((message) => [message.to, ...copiesOf(message)]);
        allowed = await allowedAmong(ctx, allowTo, channel, addresses);
        await divert(ctx, channel, messages, allowed);
      });
      const stored = await sandbox.send(messages);
      const real = messages.filter(({ to }) => allowed.has(to));
      if (stored.outcomes[0]?.kind !== "accepted") return stored;
      if (real.length === 0) return { outcomes: messages.map(outcomeOfUnlisted) };
      const narrowed = real.map((message) => onlyTo(allowed, message));
      const result = await connection.send(narrowed, requestKey);
      const outcomes = messages.map(
        (message): Outcome => result.outcomes[real.indexOf(message)] ?? outcomeOfUnlisted(message),
      );
      return { ...result, outcomes };
    },
  };
}
