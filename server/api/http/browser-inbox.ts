import { Hono } from "hono";
import { cors } from "hono/cors";
import { z } from "zod";
import { coalesce } from "#server/platform/db/coalesce.ts";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { withJson } from "#server/workspace/requests/request.ts";
import type { RestContext, RestEnv } from "#server/workspace/requests/route.ts";
import { sql } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { readSettings } from "#server/workspace/settings/settings.ts";
import { feedQuerySchema, readFeed } from "#server/ledger/inbox/feed.ts";
import { markAllRead, markItem, marksSchema, readAllSchema } from "#server/ledger/inbox/marks.ts";
import { changeChoices, choicesPatchSchema, readChoices } from "#server/ledger/inbox/preferences.ts";
import { admitRequest, type Limit } from "#server/workspace/access/rate-limits.ts";
import { openLiveConnection } from "#server/ledger/inbox/live.ts";
import { type Grant, holderGone, makerGone, makerStands, readToken } from "#server/ledger/inbox/tokens.ts";

const maxBodyBytes = 64 * 1024;

/** Requests that arrive together share one reading of the settings. */
const isListed = perContext((ctx) =>
  coalesce(async (origins: string[]) => {
    const { inbox } = await readSettings(ctx.db);
    return origins.map((origin) => inbox.origins.includes(origin));
  }),
);

const allowListedOrigins = cors({
  origin: async (origin, c: RestContext) => (origin && (await isListed(c.var.ctx)(origin)) ? origin : null),
  allowMethods: ["GET", "POST", "PATCH"],
  allowHeaders: ["Authorization", "Content-Type", "Last-Event-ID"],
  exposeHeaders: ["Retry-After"],
  maxAge: 7200,
});

/** For all of one person's tokens and tabs. Archiving as fast as one can click stays below it. */
export const perHolder: Limit = { name: "inbox requests", max: 600, minutes: 1 };
const tooMany = "This inbox has had too many requests. Try again in a minute.";

async function admit(c: RestContext): Promise<Grant> {
  const grant = readToken(c.var.ctx, c.req.header("authorization"));
  await admitRequest(c.var.ctx, perHolder, grant.recipientId, () => tooMany);
  if (!(await makerStands(c.var.ctx, grant))) throw makerGone();
  return grant;
}

/** Answers with `run`, for the token's recipient alone. Its input is the query, the body and the path, merged. */
function forHolder<Input extends z.ZodType>(
  input: Input,
  run: (ctx: Ctx, grant: Grant, input: z.output<Input>) => Promise<object>,
): (c: RestContext) => Promise<Response> {
  return async (c) => {
    const { ctx } = c.var;
    const grant = await admit(c);
    const given = await withJson(c, maxBodyBytes, async (body) =>
      parseInput(input, { ...c.req.query(), ...body, ...c.req.param() }),
    );
    const found = await ctx.db.query(sql`select from belfry.recipients where id = ${grant.recipientId}`);
    if (found.length === 0) throw holderGone();
    return c.json(await run(ctx, grant, given), 200, { "Cache-Control": "no-store" });
  };
}

const resumeSchema = z.object({ "Last-Event-ID": z.coerce.number().int().min(0).optional() });

async function listen(c: RestContext): Promise<Response> {
  const { ctx } = c.var;
  const grant = await admit(c);
  const resume = parseInput(resumeSchema, { "Last-Event-ID": c.req.header("last-event-id") });
  return c.body(await openLiveConnection(ctx, grant, resume["Last-Event-ID"]), 200, {
    "Content-Type": "text/event-stream",
    // These two keep proxies from holding events back, to compress or to buffer them.
    "Cache-Control": "no-store, no-transform",
    "X-Accel-Buffering": "no",
  });
}

/** What a browser calls, with an inbox token. */
export const browserInboxRoutes = new Hono<RestEnv>()
  .basePath("/api/inbox")
  .use(allowListedOrigins)
  .get("/items", forHolder(feedQuerySchema, readFeed))
  .patch("/items/:itemId", forHolder(marksSchema, markItem))
  .post("/read", forHolder(readAllSchema, markAllRead))
  .get("/preferences", forHolder(z.strictObject({}), readChoices))
  .patch("/preferences", forHolder(choicesPatchSchema, changeChoices))
  .get("/stream", listen);
