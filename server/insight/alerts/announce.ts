import { escapeUTF8 } from "entities";
import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { conflict } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { type Mailers, mailThrough, readMailers } from "#server/providers/mail/direct-mail.ts";
import { createGuardedClient, failureOf } from "#server/channels/adapter/guarded-http.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { type AlertRow, presentAlert } from "./alerts.ts";

export const retryMs = 60_000;
const givesUpAfterMs = dayMs;
const webhookTimeoutSeconds = 10;

interface Announcement {
  headline: string;
  text: string;
  payload: object;
}

/** Resolves to why it failed, if it did. */
type Teller = (announcement: Announcement) => Promise<string | undefined>;

function byWebhook(ctx: Ctx, url: string): Teller {
  return async ({ headline, text, payload }) => {
    // Slack and its like show `text`, and read angle brackets in it as markup.
    const body = { ...payload, text: `${headline}: ${text}`.replaceAll("<", "‹").replaceAll(">", "›") };
    const client = createGuardedClient(ctx, webhookTimeoutSeconds);
    const exchange = await client.post(url, { "content-type": "application/json" }, JSON.stringify(body));
    await client.close();
    return failureOf(exchange);
  };
}

/** Straight to a provider: the queue may be the very thing that is broken. */
function byEmail(ctx: Ctx, mailers: Mailers, to: string): Teller {
  return ({ headline, text }) =>
    mailThrough(ctx, mailers, to, {
      subject: headline,
      text,
      html: `<p style="white-space:pre-line">${escapeUTF8(text)}</p>`,
    });
}

export type Tellers = [destination: string, Teller][];

/** What it returns needs the database no more. */
export async function readTellers(ctx: Ctx): Promise<Tellers> {
  // First: if production's data has just replaced staging's, this drops production's destinations.
  const mailers = await readMailers(ctx);
  const { webhookUrl, email } = (await readSettings(ctx.db)).alerts;
  const tellers: Tellers = [];
  if (webhookUrl) tellers.push(["webhook", byWebhook(ctx, webhookUrl)]);
  if (email) tellers.push(["email", byEmail(ctx, mailers, email)]);
  return tellers;
}

function announcementOf(ctx: Ctx, what: string, message: string, payload: object): Announcement {
  const url = `${ctx.config.url}/operations`;
  const name = ctx.config.environment ? `Belfry (${ctx.config.environment})` : "Belfry";
  return { headline: `${name} ${what}`, text: `${message}\n${url}`, payload: { ...payload, url } };
}

/** Returns the destinations that took it. */
export async function announce(
  ctx: Ctx,
  tellers: Tellers,
  alert: AlertRow & { closed?: boolean },
): Promise<string[]> {
  const [what, type] = alert.closed ? ["alert resolved", "alert.resolved"] : ["alert", "alert.opened"];
  const announcement = announcementOf(ctx, what, alert.message, { type, alert: presentAlert(alert) });
  const told: string[] = [];
  for (const [destination, tell] of tellers) {
    if ((await tell(announcement)) === undefined) told.push(destination);
    else ctx.log.warn({ alertId: alert.id, destination }, "Could not announce an alert");
  }
  return told;
}

/** Tells each destination once when an alert opens and once when it closes, and tries again if that fails. */
export async function announceAlerts(ctx: Ctx): Promise<void> {
  const now = ctx.clock.now();
  const retryAt = new Date(now.getTime() + retryMs);
  const due = await ctx.db.query<AlertRow & { closed: boolean; announcedTo: string[] }>(sql`
    update belfry.alerts set announce_at = ${retryAt} where announce_at <= ${now} returning *`);
  for (const alert of due) {
    const untold = (await readTellers(ctx)).filter(([name]) => !alert.announcedTo.includes(name));
    const told = await announce(ctx, untold, alert);
    const tooOld = alert.resolvedAt !== null && now.getTime() - alert.resolvedAt.getTime() > givesUpAfterMs;
    await ctx.db.query(sql`
      update belfry.alerts
      set announced_to = announced_to || ${told}::text[], announce_at = ${told.length === untold.length || tooOld ? null : retryAt}
      where id = ${alert.id} and closed = ${alert.closed}`);
  }
}

const keptInSandbox = "It was kept in the sandbox, and reached nobody. Connect an email provider.";

export const sendTestAlert = operation({
  permission: "settings:write",
  input: noInput,
  output: z.object({ data: z.array(z.object({ destination: z.string(), error: z.string().nullable() })) }),
  audit: { action: "alerts.tested" },
  async run(ctx) {
    const tellers = await readTellers(ctx);
    if (tellers.length === 0) throw conflict("Save a webhook or an email address for alerts first.");
    const message = "Alerts will arrive like this.";
    const announcement = announcementOf(ctx, "test alert", message, { type: "alert.test" });
    const isKept = (await readMailers(ctx)).providers.some(({ type }) => type === "sandbox");
    const data = tellers.map(async ([destination, tell]) => ({
      destination,
      error: (await tell(announcement)) ?? (destination === "email" && isKept ? keptInSandbox : null),
    }));
    return { data: await Promise.all(data) };
  },
});
