import { dayMs, minuteMs } from "#server/platform/time/durations.ts";
import { isDatabaseOutage } from "#server/platform/db/outage.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { receiveEvents } from "./events.ts";
import { type OpenProvider, type Provider, recentProviders } from "../accounts/store.ts";
import type { SmtpConfig } from "#server/channels/email/smtp/account/config.ts";
import type { Position } from "#server/channels/email/smtp/bounces/imap.ts";

// Keeps each SMTP provider's bounce mailbox read, by one worker at a time.

const readEveryMs = 30_000;
/** Servers lock an account that keeps failing to sign in. */
const refusedRestMs = 5 * minuteMs;
/** Longer than a reading can last. */
const leaseMs = 150_000;
const firstReadingDays = 30;

export interface MailboxStatus {
  providerId: number;
  readAt: Date | null;
  /** Why the last reading failed, and since when they have. */
  error: string | null;
  failingSince: Date | null;
  /** The sign-in was refused. */
  refused: boolean;
}

/** Of the mailboxes that have been tried with their provider's present settings. */
export function mailboxStatuses(db: Queryable): Promise<MailboxStatus[]> {
  return db.query<MailboxStatus>(sql`
    select provider_id, read_at, error, failing_since, refused
    from belfry.report_mailboxes m join belfry.providers p on p.id = m.provider_id
    where p.removed_at is null and m.configured_at = p.updated_at`);
}

async function takeLease(ctx: Ctx, { id, updatedAt }: Provider): Promise<Position | undefined> {
  const now = ctx.clock.now();
  const [position] = await ctx.db.query<Position>(sql`
    insert into belfry.report_mailboxes as m (provider_id, leased_until)
    values (${id}, ${new Date(now.getTime() + leaseMs)})
    on conflict (provider_id) do update set leased_until = excluded.leased_until
      where coalesce(m.leased_until <= ${now}, true) and coalesce(m.due_at <= ${now} or m.configured_at < ${updatedAt}, true)
    returning folder, last_uid`);
  return position;
}

async function readOne(ctx: Ctx, provider: OpenProvider, stopping?: AbortSignal): Promise<void> {
  const from = await takeLease(ctx, provider);
  if (!from) return;
  const where = { providerId: provider.id };
  const [{ readMailbox }, { eventsOfReport }] = await Promise.all([
    import("#server/channels/email/smtp/bounces/imap.ts"),
    import("#server/channels/email/smtp/bounces/report-events.ts"),
  ]);
  const outcome = await readMailbox({ ctx, providerKey: provider.key }, provider.config as SmtpConfig, {
    from,
    stopping,
    since: new Date(ctx.clock.now().getTime() - firstReadingDays * dayMs),
    async take(raw) {
      try {
        const events = (await eventsOfReport(ctx.secrets, raw, ctx.clock.now())) ?? [];
        if (events.length > 0) await receiveEvents(ctx, provider.id, events);
        return events.length > 0;
      } catch (err) {
        if (isDatabaseOutage(err)) throw err;
        // Every later reading would stop at it too. It stays in the mailbox, unread.
        ctx.log.error({ err, provider: provider.key }, "Passed over a report that could not be stored");
        return false;
      }
    },
    async reached({ folder, lastUid }) {
      await ctx.prisma.reportMailbox.updateMany({ where, data: { folder, lastUid } });
    },
  });

  if (stopping?.aborted) {
    // Being cut short says nothing of the mailbox, and another worker may carry on at once.
    await ctx.prisma.reportMailbox.updateMany({ where, data: { leasedUntil: null } });
    return;
  }

  const now = ctx.clock.now();
  const { error = null, refused = false, more = false } = outcome;
  const restMs = refused ? refusedRestMs : more ? 0 : readEveryMs;
  await ctx.db.query(sql`
    update belfry.report_mailboxes set leased_until = null, due_at = ${new Date(now.getTime() + restMs)},
      configured_at = ${provider.updatedAt}, error = ${error}, refused = ${refused},
      read_at = coalesce(${error === null ? now : null}, read_at),
      failing_since = case when ${error !== null} then coalesce(failing_since, ${now}) end
    where provider_id = ${provider.id}`);
}

/** The position moves only once a report is stored, so a crash repeats some and loses none. */
export async function readReportMailboxes(ctx: Ctx, stopping?: AbortSignal): Promise<void> {
  const providers = [...(await recentProviders(ctx).get()).values()];
  const withMailbox = providers.filter(({ type, config }) => type === "smtp" && config?.imapHost);
  await Promise.all(withMailbox.map((provider) => readOne(ctx, provider, stopping)));
}
