import { Hono } from "hono";
import type { RestContext, RestEnv } from "#server/workspace/requests/route.ts";
import { recordHit } from "#server/ledger/deliveries/hits.ts";
import type { Hit } from "#server/content/tracking/machines.ts";
import { readDeliveryToken, readDestinationToken } from "#server/content/tracking/tokens.ts";

const pixel = Buffer.from("R0lGODlhAQABAIAAAAAAAP///yH5BAEAAAAALAAAAAABAAEAAAIBRAA7", "base64");
const privateHeaders = {
  "Cache-Control": "no-store",
  "Referrer-Policy": "no-referrer",
  "X-Robots-Tag": "noindex",
};

/** A reader is never kept from a link for longer than this, even while the database is away. */
const patienceMs = 1000;

async function record(c: RestContext, kind: Hit["kind"], url?: string): Promise<void> {
  const { ctx } = c.var;
  const delivery = readDeliveryToken(ctx, c.req.param("delivery") ?? "");
  if (!delivery) return;
  const hit = {
    kind,
    method: c.req.method,
    userAgent: c.req.header("User-Agent")?.slice(0, 400) ?? "",
    purpose: c.req.header("Sec-Purpose") ?? c.req.header("Purpose") ?? "",
  };
  await new Promise<void>((resolve) => {
    const timer = setTimeout(resolve, patienceMs);
    void recordHit(ctx, delivery, hit, url)
      .catch((err: unknown) => ctx.log.warn({ err }, "An open or a click could not be recorded"))
      .finally(() => {
        clearTimeout(timer);
        resolve();
      });
  });
}

export const trackingRoutes = new Hono<RestEnv>()
  .get("/t/o/:delivery", async (c) => {
    await record(c, "open");
    return c.body(pixel, 200, {
      ...privateHeaders,
      "Content-Type": "image/gif",
      "Cross-Origin-Resource-Policy": "cross-origin",
    });
  })
  .get("/t/c/:delivery/:destination", async (c) => {
    const url = readDestinationToken(c.var.ctx, c.req.param("destination"));
    if (url === undefined) {
      return c.text("This link is incomplete or has been changed. Open it from the email again.", 404);
    }
    await record(c, "click", url);
    return c.body(null, 302, { ...privateHeaders, Location: url });
  });
