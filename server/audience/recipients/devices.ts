import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { invalidField, notFound } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { pageOf } from "#server/platform/db/pagination.ts";
import { namesPrivateNetwork, privateNetworkRefusal } from "#server/platform/network/private-network.ts";
import { noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import {
  fromToken,
  subscriptionHint,
  toToken,
  withoutEndpoint,
} from "#server/channels/push/webpush/subscription.ts";
import { recipientAudit } from "../people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "../people/identity.ts";

/** Reinstalling an app leaves its old token behind, and every token costs a delivery. */
const maxDevices = 50;

const platformSchema = z.enum(["fcm", "apns", "webpush", "http"]);

export const deviceSchema = z.object({
  id: z.string(),
  platform: platformSchema,
  token: z.string().describe("Of a Web Push subscription, only the end of the browser's public key."),
  registeredAt: timestampSchema,
});
type Device = z.output<typeof deviceSchema>;
type DeviceRow = Omit<Device, "registeredAt"> & { registeredAt: Date };

const columns = sql`id::text, platform, token, registered_at`;

function present(row: DeviceRow): Device {
  return { ...row, token: withoutEndpoint(row.token), registeredAt: row.registeredAt.toISOString() };
}

export async function readDevices(db: Queryable, recipientId: number): Promise<Device[]> {
  const rows = await db.query<DeviceRow>(
    sql`select ${columns} from belfry.devices d where recipient_id = ${recipientId} order by d.id`,
  );
  return rows.map((row) => present(row));
}

const tokenHint = "Use the token as the device gave it: up to 2,048 ASCII characters.";

function readSubscription(ctx: Ctx, given: unknown): string {
  const token = toToken(given);
  if (!token) throw invalidField("token", subscriptionHint);
  if (namesPrivateNetwork(fromToken(token)?.endpoint ?? "", ctx.config.allowedNetworks)) {
    throw invalidField("token", `Its endpoint is refused: ${privateNetworkRefusal}.`);
  }
  return token;
}

/** One device has one spelling, or it would get every message twice. */
function readToken(ctx: Ctx, platform: Device["platform"], given: string | object): string {
  const token =
    platform === "webpush" ? readSubscription(ctx, given) : typeof given === "string" && given.trim();
  if (!token || !/^[ -~]{1,2048}$/.test(token)) throw invalidField("token", tokenHint);
  // Apple's is bytes, which apps print in either case, and sometimes as <0a1b2c3d 4e5f…>.
  const isHex = platform === "apns" && /^<?[\da-f ]{64,}>?$/i.test(token);
  return isHex ? token.replaceAll(/[<> ]/g, "").toLowerCase() : token;
}

export const addDevice = operation({
  permission: "recipients:write",
  input: z.strictObject({
    id: recipientIdSchema,
    platform: platformSchema,
    token: z
      .union([z.string(), z.record(z.string(), z.unknown())], tokenHint)
      .describe("For Web Push, the browser's subscription, as an object or as JSON."),
  }),
  output: deviceSchema,
  audit: recipientAudit("device_added"),
  run: (ctx, { id, platform, token: given }) =>
    ctx.db.transaction(async (tx) => {
      const token = readToken(ctx, platform, given);
      const recipientId = await requireRecipientId(tx, id);
      // A token that moves gets a new id, so that what waits for its last owner cannot reach the new one.
      const row = await tx.one<DeviceRow>(sql`
        insert into belfry.devices as d (recipient_id, platform, token, registered_at)
        values (${recipientId}, ${platform}, ${token}, ${ctx.clock.now()})
        on conflict (platform, token) do update
        set registered_at = excluded.registered_at, recipient_id = excluded.recipient_id,
          id = case when d.recipient_id = excluded.recipient_id then d.id else excluded.id end
        returning ${columns}`);
      await tx.query(sql`
        delete from belfry.devices where id in (
          select id from belfry.devices where recipient_id = ${recipientId}
          order by registered_at desc, id desc offset ${maxDevices})`);
      return present(row);
    }),
});

export const listDevices = operation({
  permission: "read",
  input: z.strictObject({ id: recipientIdSchema }),
  output: pageOf(deviceSchema),
  run: async (ctx, { id }) => ({
    data: await readDevices(ctx.db, await requireRecipientId(ctx.db, id)),
    nextCursor: null,
  }),
});

export const removeDevice = operation({
  permission: "recipients:write",
  input: z.strictObject({ id: recipientIdSchema, deviceId: z.string() }),
  output: noOutput,
  audit: recipientAudit("device_removed"),
  async run(ctx, { id, deviceId }) {
    const recipientId = await requireRecipientId(ctx.db, id);
    const removed = await ctx.db.query(
      sql`delete from belfry.devices where recipient_id = ${recipientId} and id::text = ${deviceId} returning id`,
    );
    if (removed.length === 0) throw notFound("device", deviceId);
  },
});
