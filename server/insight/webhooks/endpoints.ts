import { randomUUID } from "node:crypto";
import { z } from "zod";
import { Secret } from "#server/workspace/access/audit-changes.ts";
import type { Audit } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { conflict, invalidField, keyTaken, notFound } from "#server/platform/base/errors.ts";
import type { WebhookEndpoint } from "#server/platform/generated/client.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { namesPrivateNetwork, privateNetworkRefusal } from "#server/platform/network/private-network.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import {
  answerOf,
  createOnlySchema,
  keySchema,
  noOutput,
  timestampSchema,
} from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { healthy, recordHealth } from "./dispatch.ts";
import { createPoster, newSecret, retiringSecrets, secretsOf, type SigningSecrets } from "./post.ts";
import { eventTypes } from "./vocabulary.ts";

/** An endpoint's address may hold a token, and its events hold everyone's addresses. */
export const permission = "settings:write";
const maxEndpoints = 20;
const overlapMs = dayMs;
const maxRotationsADay = 20;

export const byKey = z.strictObject({ key: keySchema });

const endpointSchema = z.object({
  key: z.string(),
  url: z.string(),
  events: z.array(z.enum(eventTypes)),
  paused: z.boolean(),
  failingSince: timestampSchema.nullable().describe("Set while no request has succeeded since a failure."),
  lastFailure: z.string().nullable(),
  lastSuccessAt: timestampSchema.nullable(),
  createdAt: timestampSchema,
});

const withSecret = endpointSchema.extend({ secret: z.string().describe("Verifies the signatures.") });

const present = (row: WebhookEndpoint): z.output<typeof endpointSchema> => answerOf(endpointSchema, row);

function presentWithSecret(ctx: Ctx, endpoint: WebhookEndpoint): z.output<typeof withSecret> {
  return { ...present(endpoint), secret: secretsOf(ctx, endpoint).current };
}

export async function requireEndpoint(ctx: Ctx, key: string): Promise<WebhookEndpoint> {
  const endpoint = await ctx.prisma.webhookEndpoint.findUnique({ where: { key } });
  if (!endpoint) throw notFound("webhook", key);
  return endpoint;
}

function endpointAudit(what: string): Audit<{ key: string }> {
  return {
    action: `webhook.${what}`,
    subject: ({ key }) => key,
    async state(ctx, key) {
      const endpoint = await ctx.prisma.webhookEndpoint.findUnique({ where: { key } });
      if (!endpoint) return undefined;
      const { url, events, paused } = endpoint;
      return { host: new URL(url).host, url: new Secret(url), events, paused };
    },
  };
}

const endpointRevision = revisionOf({
  what: "this webhook",
  lock: (tx, { key }: { key: string }) =>
    tx.query<object>(
      sql`select url, events from belfry.webhook_endpoints where key = ${key} for no key update`,
    ),
});

export const putEndpoint = operation({
  permission,
  input: byKey.extend({
    url: z
      .string()
      .trim()
      .max(2000)
      .pipe(z.url({ protocol: /^https?$/, error: "Use an address that starts with https:// or http://." })),
    events: z
      .array(z.enum(eventTypes))
      .min(1, "Choose at least one.")
      .default([...eventTypes])
      .describe("All of them, unless given."),
    paused: z.boolean().optional().describe("A paused endpoint's events wait for it."),
    createOnly: createOnlySchema,
  }),
  output: withSecret,
  audit: endpointAudit("saved"),
  revision: endpointRevision,
  async run(ctx, { key, url, events, paused = null, createOnly = false }) {
    if (namesPrivateNetwork(url, ctx.config.allowedNetworks))
      throw invalidField("url", `Belfry may not call this: ${privateNetworkRefusal}.`);
    const all = await ctx.prisma.webhookEndpoint.findMany({ select: { key: true, url: true } });
    const before = all.find((endpoint) => endpoint.key === key);
    if (!before && all.length >= maxEndpoints)
      throw invalidField("key", `There can be ${maxEndpoints} webhooks. Delete one first.`);
    const types = eventTypes.filter((type) => events.includes(type));
    const secrets = ctx.secrets.seal({ current: newSecret() } satisfies SigningSecrets);
    const [endpoint] = await ctx.db.transaction((tx) =>
      tx.query<WebhookEndpoint>(sql`
        insert into belfry.webhook_endpoints as e (key, url, events, paused, sealed_secrets, created_at)
        values (${key}, ${url}, ${types}, ${paused ?? false}, ${secrets}, ${ctx.clock.now()})
        on conflict (key) do update set url = excluded.url, events = excluded.events, paused = coalesce(${paused}, e.paused)
          where not ${createOnly}
        returning *`),
    );
    if (!endpoint) throw keyTaken("webhook");
    if (!before || before.url === url) return presentWithSecret(ctx, endpoint);
    return presentWithSecret(ctx, await ctx.prisma.webhookEndpoint.update({ where: { key }, data: healthy }));
  },
});

const readOnly = { none: "It only reads." };

const endpointOrders = orders(
  (endpoint: z.output<typeof endpointSchema>) => endpoint.key,
  { key: ({ key }) => key, lastSuccessAt: ({ lastSuccessAt }) => lastSuccessAt },
  "key",
);

export const listEndpoints = operation({
  permission,
  input: z.strictObject(endpointOrders.fields),
  output: pageOf(endpointSchema),
  audit: readOnly,
  run: async (ctx, wanted) =>
    endpointOrders.page((await ctx.prisma.webhookEndpoint.findMany()).map(present), wanted),
});

export const getEndpoint = operation({
  permission,
  input: byKey,
  output: withSecret,
  audit: readOnly,
  run: async (ctx, { key }) => presentWithSecret(ctx, await requireEndpoint(ctx, key)),
});

export const deleteEndpoint = operation({
  permission,
  input: byKey,
  output: noOutput,
  audit: endpointAudit("deleted"),
  revision: endpointRevision,
  async run(ctx, { key }) {
    const deleted = await ctx.db.transaction((tx) =>
      tx.query(sql`delete from belfry.webhook_endpoints where key = ${key} returning 1`),
    );
    if (deleted.length === 0) throw notFound("webhook", key);
  },
});

async function rotate(ctx: Ctx, key: string): Promise<WebhookEndpoint> {
  const endpoint = await requireEndpoint(ctx, key);
  const before = secretsOf(ctx, endpoint);
  const now = ctx.clock.now().getTime();
  const previous = [{ secret: before.current, until: now + overlapMs }, ...retiringSecrets(before, now)];
  // Each one adds a signature to every request.
  if (previous.length > maxRotationsADay)
    throw conflict(`A secret can be rotated ${maxRotationsADay} times in a day.`);
  const [rotated] = await ctx.prisma.webhookEndpoint.updateManyAndReturn({
    where: { key, sealedSecrets: endpoint.sealedSecrets },
    data: { sealedSecrets: ctx.secrets.seal({ current: newSecret(), previous } satisfies SigningSecrets) },
  });
  return rotated ?? rotate(ctx, key);
}

export const rotateSecret = operation({
  permission,
  input: byKey,
  output: withSecret,
  audit: endpointAudit("secret_rotated"),
  run: async (ctx, { key }) => presentWithSecret(ctx, await rotate(ctx, key)),
});

export const testEndpoint = operation({
  permission,
  input: byKey,
  output: z.object({ failure: z.string().nullable().describe("Null if the endpoint took it.") }),
  audit: { none: "It changes nothing, and the event holds nobody's data." },
  async run(ctx, { key }) {
    const endpoint = await requireEndpoint(ctx, key);
    const poster = createPoster(ctx);
    const timestamp = ctx.clock.now().toISOString();
    const [failure = null] = await poster
      .post(endpoint, [{ type: "webhook.test", id: `evt_test_${randomUUID()}`, timestamp, data: {} }])
      .finally(poster.close);
    // It is back, so what waits for it need wait no longer.
    if (failure === null) await recordHealth(ctx, endpoint, [null]);
    return { failure };
  },
});
