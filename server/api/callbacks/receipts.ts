import { Hono } from "hono";
import { cors } from "hono/cors";
import { z } from "zod";
import { formatDeliveryId } from "#server/channels/messages/ids.ts";
import { applyProviderEvents } from "#server/providers/reports/provider-events.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { RestEnv } from "#server/workspace/requests/route.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { readReceiptToken } from "#server/providers/reports/receipt-address.ts";

const receiptSchema = z.strictObject({
  event: z
    .string()
    .trim()
    .toLowerCase()
    .pipe(z.enum(["delivered", "opened"]))
    .default("delivered"),
});

/** The signature is the only credential, so a service worker of any origin may call it. */
export const receiptRoutes = new Hono<RestEnv>()
  .options("/r/:token", cors({ allowMethods: ["POST"] }))
  .post("/r/:token", cors(), async (c) => {
    const { ctx } = c.var;
    const key = readReceiptToken(ctx, c.req.param("token"));
    if (!key) throw new BelfryError("not_found", "Call the push's `receiptUrl` exactly as it was given.");
    const { event } = parseInput(receiptSchema, c.req.query());
    const report = { deliveryId: formatDeliveryId(key), key: "receipt", at: ctx.clock.now() };
    // What was opened has arrived, whether or not the app could say so.
    const types = event === "opened" ? (["delivered", "opened"] as const) : [event];
    const events = types.map((type) => ({ ...report, type }));
    await applyProviderEvents(ctx, undefined, events);
    return c.body(null, 204);
  });
