import { z } from "zod";
import type { Audit } from "../access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { forbidden, notFound } from "#server/platform/base/errors.ts";
import type { ApiKey, ApiToken } from "#server/platform/generated/client.ts";
import { listExport } from "../access/list-export.ts";
import { operation, requireLane } from "../access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { type Actor, type Permission, permissions } from "../access/permissions.ts";
import { revisionOf } from "../access/revision.ts";
import { answerOf, noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { laneSchema } from "#server/channels/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Lane, lanes as allLanes } from "#server/channels/registry.ts";
import { memberBehind } from "../team/powers.ts";
import { nameSchema } from "../team/schemas.ts";
import { hashToken, randomToken } from "../access/tokens.ts";
import { forgetKeys } from "./authenticate.ts";
import { defaultOverlapSeconds, defaultRatePerSecond, defaultScopes } from "./vocabulary.ts";

const prefixLength = 11;

/** Each once, in the order of `all`. */
function someOf<Value extends string>(
  all: readonly Value[],
  item: z.ZodType<Value, Value>,
): z.ZodType<Value[], Value[]> {
  return z
    .array(item)
    .min(1, "Choose at least one.")
    .transform((chosen) => all.filter((value) => chosen.includes(value)));
}

const scopeSchema = z.enum(permissions);
const limitFields = {
  scopes: someOf(permissions, scopeSchema)
    .optional()
    .describe("What it may do. A new key gets `notifications:send`."),
  lanes: someOf(allLanes, laneSchema).optional().describe("Where it may send. A new key gets its maker's."),
  ratePerSecond: z
    .int()
    .min(1)
    .max(1_000_000)
    .optional()
    .describe(
      `Requests, over all web processes. A new key gets ${defaultRatePerSecond.toLocaleString("en")}.`,
    ),
};
const byId = z.strictObject({ id: z.coerce.number<number | string>().pipe(z.int32()) });

const keySchema = z.object({
  id: z.number(),
  name: z.string(),
  prefix: z.string().describe("Its token's first characters."),
  scopes: z.array(scopeSchema),
  lanes: z.array(laneSchema),
  ratePerSecond: z.number(),
  createdBy: z.string(),
  createdAt: timestampSchema,
  lastUsedAt: timestampSchema.nullable().describe("With any of its tokens, to the minute."),
  retiring: z
    .array(
      z.object({ prefix: z.string(), expiresAt: timestampSchema, lastUsedAt: timestampSchema.nullable() }),
    )
    .describe("The tokens that rotation has replaced, and that still work."),
});
type KeyView = z.output<typeof keySchema>;

const issuedSchema = keySchema.extend({
  token: z.string().describe("Belfry keeps only a hash, and cannot show it again."),
});

function present(ctx: Ctx, { tokens, ...key }: ApiKey & { tokens: ApiToken[] }): KeyView {
  const uses = tokens.flatMap(({ lastUsedAt }) => lastUsedAt?.toISOString() ?? []);
  return answerOf(keySchema, {
    ...key,
    prefix: tokens.find(({ expiresAt }) => !expiresAt)?.prefix ?? "",
    lastUsedAt: uses.toSorted().at(-1) ?? null,
    retiring: tokens.flatMap(({ prefix, expiresAt, lastUsedAt }) =>
      expiresAt && expiresAt > ctx.clock.now()
        ? { prefix, expiresAt: expiresAt.toISOString(), lastUsedAt: lastUsedAt?.toISOString() ?? null }
        : [],
    ),
  });
}

const withTokens = { tokens: { orderBy: { expiresAt: "desc" } } } as const;

async function findKey(ctx: Ctx, id: number): Promise<KeyView | undefined> {
  const key = await ctx.prisma.apiKey.findFirst({ where: { id, revokedAt: null }, include: withTokens });
  return key ? present(ctx, key) : undefined;
}

async function requireKey(ctx: Ctx, id: number): Promise<KeyView> {
  const key = await findKey(ctx, id);
  if (!key) throw notFound("API key", id);
  return key;
}

function keyAudit(happened: string): Audit<object, { id: number } | void> {
  return {
    action: `key.${happened}`,
    subject: (input, key) => ("id" in input ? Number(input.id) : key?.id),
    name: async (ctx, id) => (await findKey(ctx, Number(id)))?.name,
    async state(ctx, id) {
      const key = await findKey(ctx, Number(id));
      if (!key) return undefined;
      const { name, prefix, scopes, lanes, ratePerSecond } = key;
      return { name, prefix, scopes, lanes, ratePerSecond };
    },
  };
}

/** Nobody gains by a key what they may not do themselves. */
function requireWithin(
  actor: Actor,
  { scopes = [], lanes = [] }: { scopes?: readonly Permission[]; lanes?: readonly Lane[] },
): void {
  const beyond = scopes.find((scope) => !actor.permissions.includes(scope));
  if (beyond) throw forbidden(`You lack "${beyond}", so you cannot issue or change a key that has it.`);
  for (const lane of lanes) requireLane(actor, lane);
}

function newToken(): { token: string; hash: string; prefix: string } {
  const token = `bfy_${randomToken()}`;
  return { token, hash: hashToken(token), prefix: token.slice(0, prefixLength) };
}

export const createKey = operation({
  permission: "keys:write",
  input: z.strictObject({ name: nameSchema, ...limitFields }),
  output: issuedSchema,
  audit: keyAudit("created"),
  async run(ctx, { name, scopes = defaultScopes, ratePerSecond = defaultRatePerSecond, ...input }) {
    const { actor } = ctx;
    const lanes = input.lanes ?? actor.lanes ?? allLanes;
    requireWithin(actor, { scopes, lanes });
    const { token, ...stored } = newToken();
    const key = await ctx.prisma.apiKey.create({
      data: {
        name,
        scopes: [...scopes],
        lanes: [...lanes],
        ratePerSecond,
        createdBy: actor.name,
        ownerId: memberBehind(actor),
        createdAt: ctx.clock.now(),
        tokens: { create: stored },
      },
      include: withTokens,
    });
    return { ...present(ctx, key), token };
  },
});

const keyOrders = orders(
  (key: KeyView) => key.id,
  { createdAt: ({ id }) => id, name: ({ name }) => name, lastUsedAt: ({ lastUsedAt }) => lastUsedAt },
  "-createdAt",
);

export const listKeys = operation({
  permission: "read",
  input: z.strictObject(keyOrders.fields),
  output: pageOf(keySchema),
  async run(ctx, wanted) {
    const keys = await ctx.prisma.apiKey.findMany({ where: { revokedAt: null }, include: withTokens });
    const shown = keys.map((key) => present(ctx, key));
    return keyOrders.page(shown, wanted);
  },
});

/** For a review of access. It holds no part of any token. */
export const exportKeys = listExport("keys", listKeys, [
  "id",
  "name",
  ["scopes", ({ scopes }) => scopes.join(" ")],
  ["lanes", ({ lanes }) => lanes.join(" ")],
  "ratePerSecond",
  "createdBy",
  "createdAt",
  "lastUsedAt",
]);

function lockKey(tx: Queryable, { id }: { id: number }): Promise<object[]> {
  return tx.query<object>(sql`
    select name, scopes, lanes, rate_per_second,
      (select prefix from belfry.api_tokens where key_id = k.id and expires_at is null)
    from belfry.api_keys k where id = ${id} and revoked_at is null for no key update`);
}

export const updateKey = operation({
  permission: "keys:write",
  input: byId.extend({ name: nameSchema.optional(), ...limitFields }),
  output: keySchema,
  audit: keyAudit("changed"),
  // A rotation changes nothing that the form holds.
  revision: revisionOf({
    what: "this key",
    lock: lockKey,
    fields: () => ["name", "scopes", "lanes", "ratePerSecond"],
  }),
  async run(ctx, { id, ...change }) {
    requireWithin(ctx.actor, await requireKey(ctx, id));
    requireWithin(ctx.actor, change);
    const { name = null, scopes = null, lanes = null, ratePerSecond = null } = change;
    await ctx.db.transaction((tx) =>
      tx.query(sql`
        update belfry.api_keys set name = coalesce(${name}, name), scopes = coalesce(${scopes}, scopes),
          lanes = coalesce(${lanes}, lanes), rate_per_second = coalesce(${ratePerSecond}, rate_per_second)
        where id = ${id}`),
    );
    forgetKeys(ctx);
    return requireKey(ctx, id);
  },
});

export const rotateKey = operation({
  permission: "keys:write",
  input: byId.extend({
    overlapSeconds: z
      .int()
      .min(0)
      .max(30 * 86_400)
      .default(defaultOverlapSeconds)
      .describe("How much longer its earlier tokens work, at most. Use 0 for one that has leaked."),
  }),
  output: issuedSchema,
  audit: { ...keyAudit("rotated"), details: ({ overlapSeconds }) => ({ overlapSeconds }) },
  async run(ctx, { id, overlapSeconds }) {
    requireWithin(ctx.actor, await requireKey(ctx, id));
    const { token, hash, prefix } = newToken();
    const end = new Date(ctx.clock.now().getTime() + overlapSeconds * 1000);
    await ctx.db.transaction(async (tx) => {
      // The lock keeps two rotations at once from leaving two tokens that never expire.
      await tx.query(sql`select from belfry.api_keys where id = ${id} for no key update`);
      await tx.query(sql`
        update belfry.api_tokens t set former_owner_id = k.owner_id
        from belfry.api_keys k where k.id = ${id} and t.key_id = k.id and t.expires_at is null`);
      await tx.query(sql`update belfry.api_keys set owner_id = ${memberBehind(ctx.actor)} where id = ${id}`);
      await tx.query(
        sql`update belfry.api_tokens set expires_at = least(expires_at, ${end}) where key_id = ${id}`,
      );
      await tx.query(
        sql`insert into belfry.api_tokens (hash, key_id, prefix) values (${hash}, ${id}, ${prefix})`,
      );
    });
    forgetKeys(ctx);
    return { ...(await requireKey(ctx, id)), token };
  },
});

export const revokeKey = operation({
  permission: "keys:write",
  input: byId,
  output: noOutput,
  audit: keyAudit("revoked"),
  revision: revisionOf({ what: "this key", lock: lockKey }),
  async run(ctx, { id }) {
    const revoked = await ctx.db.transaction((tx) =>
      tx.query(sql`
        update belfry.api_keys set revoked_at = ${ctx.clock.now()} where id = ${id} and revoked_at is null returning 1`),
    );
    if (revoked.length === 0) throw notFound("API key", id);
    forgetKeys(ctx);
  },
});
