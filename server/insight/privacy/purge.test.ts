import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop } from "#worker/scenarios/testing.ts";
import { runUntilIdle } from "#worker/testing.ts";
import { acceptAll } from "#server/sending/notifications/accept.ts";
import { notificationInput } from "#server/sending/notifications/input.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { sql } from "#server/platform/db/sql.ts";
import { resolveRecipients } from "#server/audience/recipients/resolve.ts";
import { purgeGuests } from "./retention.ts";
import { recipientsAt } from "#server/channels/testing.ts";

it("loses no send to a dormant guest, wherever in a purge it comes", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const smtp = await shop.provider("mail", startSmtp);
  const emails = ["open", "own-id", "outbox", "between", "locked", "silent"].map(
    (name) => `${name}@example.com`,
  );
  const [open, , , between, locked] = emails;
  const guests = emails.map((email) => ({ email }));
  const ids = await ctx.db.transaction((tx) => resolveRecipients(ctx, tx, guests));
  await runUntilIdle(ctx);
  ctx.clock.advance({ minutes: 1 });
  const send = { template: "order", channels: ["email"], data: { n: 1 } };
  await ctx.db.query(sql`
    select belfry.notify('order', ${`~${ids[2] as number}`}, '{"n": 1}', options => '{"channels": ["email"]}')`);

  // Sends to one guest after the purge has chosen them, and to another while it is removing them.
  let waiting: Promise<string> | undefined;
  const transaction: Ctx["db"]["transaction"] = async (work) => {
    await shop.send({ email: between });
    return ctx.db.transaction(async (tx) => {
      const result = await work(tx);
      waiting = shop.send({ email: locked });
      const blocked = sql`select from pg_stat_activity where datname = current_database() and wait_event_type = 'Lock'`;
      await expect.poll(() => ctx.db.query(blocked)).toHaveLength(1);
      return result;
    });
  };
  const submissions = [{ email: open }, `~${ids[1] as number}`].map((to) => ({
    source: "api",
    input: notificationInput.parse({ ...send, to }),
  }));
  await ctx.db.transaction(async (tx) => {
    await acceptAll(ctx, tx, submissions, { atCommit: true });
    await purgeGuests({ ...ctx, db: { ...ctx.db, transaction } }, ctx.clock.now());
  });
  await waiting;
  await runUntilIdle(ctx);

  const reached = emails.slice(0, -1).toSorted();
  expect(recipientsAt(smtp)).toEqual(reached);
  const left = await ctx.db.query<{ email: string }>(sql`select email from belfry.recipients where guest`);
  expect(left.map(({ email }) => email).toSorted()).toEqual(reached);
});
