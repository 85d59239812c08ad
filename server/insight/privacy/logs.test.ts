import { expect, it } from "vitest";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { openShop } from "#worker/scenarios/testing.ts";
import { runFor, runUntilIdle } from "#worker/testing.ts";
import { createLog } from "#server/platform/base/log.ts";
import { queueOptions } from "#server/platform/runtime/queue.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testApi } from "#server/testing.ts";
import { sendToInbox } from "#server/ledger/inbox/testing.ts";

it("logs no address, name or content, at debug level and whatever fails", async () => {
  const shop = await openShop();
  const { ctx } = shop;
  const lines: string[] = [];
  ctx.log = createLog("debug", { write: (line) => void lines.push(line) });
  const smtp = await shop.provider("mail", startSmtp);
  const to = {
    id: "zq_ada",
    email: "zq-ada@example.com",
    phone: "+14155550142",
    name: 'Zq "Zq" Zq\n    at zq',
  };
  const data = { n: "zq-content" };
  await shop.send({ ...to, name: "Zq" }, { data });
  await runUntilIdle(ctx);
  for (const action of ["fail", "drop", "rejectMessage", "deadAddress"] as const) {
    const behave = smtp.behave({ action });
    await shop.send(to.id, { data });
    await runFor(ctx, { seconds: 2 });
    behave();
  }

  // Postgres quotes the value that it cannot read.
  await ctx.db.query(sql`alter table belfry.inbox_items add check (content::text::int > 0)`);
  await ctx.db.query(
    sql`alter table belfry.recipients add check ((name || email || phone)::int > 0) not valid`,
  );
  await sendToInbox(shop, to.id, data);
  await runUntilIdle(ctx);
  const refused = await testApi(ctx)("POST", "/api/v1/notifications", { template: "order", to, data });
  expect(refused.status).toBe(500);
  await ctx.prisma.recipient
    .findMany({ where: { id: to.name as never } })
    .catch((err: unknown) => ctx.log.error({ err }));
  ctx.log.error({ err: new Error(`550 No mailbox ${to.email}, nor ${to.phone}`) });

  const error = new Error(`Key "${to.id}" is missing`);
  queueOptions(ctx).logger?.error(`Failed task 1 with error '${error.message}'`, { error });

  const log = lines.join("");
  for (const told of [
    "Called a provider",
    "could not be stored",
    "failed unexpectedly",
    "invalid input syntax",
    "22P02",
    "sql.ts",
  ])
    expect(log).toContain(told);
  expect(log).not.toMatch(/\bzq\b|zq_|4155550142/i);
});
