import { z } from "zod";
import { endPause } from "../health/pauses.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict, invalidField, keyTaken, notFound } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import {
  answerOf,
  createOnlySchema,
  keySchema,
  noInput,
  noOutput,
  timestampSchema,
} from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import type { Channel } from "#server/channels/registry.ts";
import { providerAudit } from "./audit.ts";
import { configProblems, parseConfig, withoutSecrets } from "#server/channels/adapter/config.ts";
import { lastEventTimes } from "../reports/events.ts";
import { fieldSchema, fieldsOf } from "#server/channels/adapter/fields.ts";
import { adapterFor, providerTypes } from "#server/channels/adapters.ts";
import { type MailboxStatus, mailboxStatuses } from "../reports/mailboxes.ts";
import { activeProviders, type Provider, readableConfig, recentProviders } from "../accounts/store.ts";
import { platformOf } from "../accounts/traffic.ts";

const providerSchema = z.object({
  key: z.string(),
  type: z.string(),
  channel: channelSchema,
  platform: z.string().nullable().describe("Push: the kind of device that it reaches."),
  config: z.record(z.string(), z.unknown()),
  /** The names of the secret fields that have a value. */
  secrets: z.array(z.string()),
  secretsStamp: z.string().describe("Changes whenever one of its secrets does, and says nothing of them."),
  /** False if its config was saved under another BELFRY_SECRET. */
  readable: z.boolean(),
  problems: z.array(z.string()).describe("What is wrong with its saved config, which is used all the same."),
  ratePerSecond: z.number().nullable(),
  dailyQuota: z.number().nullable(),
  priority: z.number(),
  weight: z.number(),
  /** Null: it takes every lane, or every category. */
  lanes: z.array(laneSchema).nullable(),
  categories: z.array(z.string()).nullable(),
  webhookUrl: z.string().nullable(),
  lastEventAt: timestampSchema.nullable().describe("When it last reported anything, to within ten seconds."),
  dkimRecord: z
    .object({ name: z.string(), value: z.string() })
    .nullable()
    .describe("The TXT record to publish, where Belfry signs the mail."),
  mailbox: z
    .object({ readAt: timestampSchema.nullable(), error: z.string().nullable() })
    .nullable()
    .describe("How the last reading of its IMAP mailbox went. Null until there has been one."),
  updatedAt: timestampSchema,
});
export type ProviderView = z.output<typeof providerSchema>;

interface Contact {
  lastEvents: Map<number, Date>;
  mailboxes: MailboxStatus[];
}

async function readContact(db: Queryable): Promise<Contact> {
  return { lastEvents: await lastEventTimes(db), mailboxes: await mailboxStatuses(db) };
}

function present(ctx: Ctx, provider: Provider, { lastEvents, mailboxes }: Contact): ProviderView {
  const { key, type } = provider;
  const adapter = adapterFor(type);
  const config = readableConfig(ctx, provider);
  const shown = withoutSecrets(adapter, config ?? {});
  const secretValues = shown.secrets.map((name) => config?.[name]);
  const mailbox = mailboxes.find(({ providerId }) => providerId === provider.id);
  return answerOf(providerSchema, {
    ...provider,
    platform: platformOf(provider) ?? null,
    ...shown,
    secretsStamp: ctx.secrets.sign("provider secrets", JSON.stringify([provider.id, secretValues])),
    readable: config !== undefined,
    problems: config ? configProblems(adapter, config) : [],
    webhookUrl: adapter.readWebhook ? `${ctx.config.url}/hooks/${key}` : null,
    lastEventAt: lastEvents.get(provider.id) ?? null,
    dkimRecord: (config && adapter.dkimRecord?.(config)) ?? null,
    mailbox: mailbox ? { readAt: mailbox.readAt?.toISOString() ?? null, error: mailbox.error } : null,
  });
}

async function visibleProviders(db: Queryable): Promise<Provider[]> {
  return (await activeProviders(db)).filter(({ type }) => type !== "inbox");
}

export async function findProvider(db: Queryable, key: string): Promise<Provider> {
  const provider = (await visibleProviders(db)).find((candidate) => candidate.key === key);
  if (!provider) throw notFound("provider", key);
  return provider;
}

/**
 * The providers that a new or changed one replaces. A sandbox never shares a channel, or a real provider's
 * outage would fail over into it and count as sent. The built-in ones all go with the first real provider.
 */
function displacedBy(next: Pick<Provider, "key" | "type" | "channel">, active: Provider[]): Provider[] {
  const others = active.filter(({ key }) => key !== next.key);
  const real = others.find(({ type, channel }) => type !== "sandbox" && channel === next.channel);
  if (next.type === "sandbox" && real) {
    throw conflict(
      `"${real.key}" already sends on this channel, and a sandbox cannot share one. Remove it first.`,
    );
  }
  return others.filter(
    ({ type, channel, sealedConfig }) =>
      type === "sandbox" && (channel === next.channel || (next.type !== "sandbox" && !sealedConfig)),
  );
}

async function retire(ctx: Ctx, tx: Queryable, providers: Provider[]): Promise<void> {
  await tx.query(sql`
    update belfry.providers set removed_at = ${ctx.clock.now()}, sealed_config = null
    where id = any(${providers.map(({ id }) => id)}::int[])`);
}

function limitedTo<Item>(item: z.ZodType<Item>): z.ZodOptional<z.ZodNullable<z.ZodArray<z.ZodType<Item>>>> {
  return z
    .array(item)
    .min(1, "Choose at least one, or leave it out to take all.")
    .max(500)
    .overwrite((items) => [...new Set(items)])
    .nullish();
}

async function checkCategories(tx: Queryable, categories: string[]): Promise<void> {
  const rows = await tx.query<{ key: string }>(sql`select key from belfry.categories for key share`);
  const unknown = categories.find((category) => !rows.some(({ key }) => key === category));
  if (unknown !== undefined) throw invalidField("categories", `There is no category "${unknown}".`);
}

const putInput = z.strictObject({
  key: keySchema.refine((key) => key !== "inbox", "This is the built-in inbox's key. Choose another."),
  type: z.enum(providerTypes, `Use one of: ${providerTypes.join(", ")}.`),
  config: z.record(z.string(), z.unknown()),
  ratePerSecond: z.number("Use a number.").min(0.001, "Use a number above zero.").max(1_000_000).nullish(),
  dailyQuota: z.int("Use a whole number.").min(1, "Use a number above zero.").max(2_000_000_000).nullish(),
  priority: z.int("Use a whole number.").min(-1_000_000).max(1_000_000).default(0),
  weight: z
    .int("Use a whole number.")
    .min(1, "Use a number above zero.")
    .max(1_000_000)
    .default(1)
    .describe("Its share of the load among providers of the same priority."),
  lanes: limitedTo(laneSchema).describe("The only lanes that it takes."),
  categories: limitedTo(keySchema).describe("The only categories that it takes."),
  createOnly: createOnlySchema,
});

async function lockProviders(tx: Queryable): Promise<void> {
  await tx.query(sql`select pg_advisory_xact_lock(hashtext('belfry.providers'))`);
}

const providerRevision = revisionOf({
  what: "this provider",
  async lock(tx, { key }: { key: string }, ctx) {
    await lockProviders(tx);
    const provider = (await visibleProviders(tx)).find((candidate) => candidate.key === key);
    return provider && present(ctx, provider, await readContact(tx));
  },
  fields: () => ["updatedAt"],
});

async function save(ctx: ActorCtx, tx: Queryable, input: z.output<typeof putInput>): Promise<Provider> {
  const { key, type, priority, ratePerSecond = null, dailyQuota = null } = input;
  const { weight, lanes = null, categories = null } = input;
  await lockProviders(tx);
  if (categories) await checkCategories(tx, categories);
  const active = await activeProviders(tx);
  const old = active.find((provider) => provider.key === key);
  if (old && input.createOnly) throw keyTaken("provider");
  // A pause names a key, and was meant for whichever provider had it then.
  if (!old) await endPause(ctx, tx, { provider: key });
  const adapter = adapterFor(type);
  const stored = old?.type === type ? readableConfig(ctx, old) : undefined;
  const config = parseConfig(adapter, input.config, stored);
  const channel = adapter.channel ?? (config.channel as Channel);

  // Past deliveries keep the row that really sent them.
  const replaced = old && (old.type !== type || old.channel !== channel) ? [old] : [];
  await retire(ctx, tx, [...replaced, ...displacedBy({ key, type, channel }, active)]);
  const now = ctx.clock.now();
  await tx.query(sql`
    insert into belfry.providers as p
      (key, type, channel, sealed_config, rate_per_second, daily_quota, priority, weight, lanes, categories,
        saved_by_owner, created_at, updated_at)
    values (${key}, ${type}, ${channel}, ${ctx.secrets.seal(config)}, ${ratePerSecond}, ${dailyQuota},
      ${priority}, ${weight}, ${lanes}, ${categories}, ${ctx.actor.permissions.includes("team:write")}, ${now}, ${now})
    on conflict (key) where removed_at is null do update set
      sealed_config = excluded.sealed_config, rate_per_second = excluded.rate_per_second,
      daily_quota = excluded.daily_quota, priority = excluded.priority, weight = excluded.weight,
      lanes = excluded.lanes, categories = excluded.categories, saved_by_owner = excluded.saved_by_owner,
      updated_at = greatest(excluded.updated_at, p.updated_at + interval '1 millisecond')`);
  return findProvider(tx, key);
}

export const putProvider = operation({
  permission: "providers:write",
  input: putInput,
  output: providerSchema,
  audit: providerAudit("saved"),
  revision: providerRevision,
  async run(ctx, input) {
    const provider = await ctx.db.transaction((tx) => save(ctx, tx, input));
    recentProviders(ctx).forget();
    return present(ctx, provider, await readContact(ctx.db));
  },
});

export const listProviders = operation({
  permission: "read",
  input: z.strictObject(pageFields(z.tuple([z.int(), z.int()]))).prefault({}),
  output: pageOf(providerSchema),
  async run(ctx, { limit, cursor }) {
    const rest = (await visibleProviders(ctx.db)).filter(
      ({ priority, id }) => !cursor || (priority - cursor[0] || id - cursor[1]) > 0,
    );
    const contact = await readContact(ctx.db);
    const show = (provider: Provider): ProviderView => present(ctx, provider, contact);
    return toPage(rest, limit, show, ({ priority, id }) => [priority, id]);
  },
});

export const getProvider = operation({
  permission: "read",
  input: z.strictObject({ key: z.string() }),
  output: providerSchema,
  run: async (ctx, { key }) => present(ctx, await findProvider(ctx.db, key), await readContact(ctx.db)),
});

export const removeProvider = operation({
  permission: "providers:write",
  input: z.strictObject({ key: z.string() }),
  output: noOutput,
  audit: providerAudit("removed"),
  revision: providerRevision,
  async run(ctx, { key }) {
    await ctx.db.transaction(async (tx) => {
      await lockProviders(tx);
      await retire(ctx, tx, [await findProvider(tx, key)]);
    });
    recentProviders(ctx).forget();
  },
});

const providerTypeSchema = z.object({
  type: z.string(),
  name: z.string(),
  summary: z.string(),
  channel: channelSchema.nullable(),
  platform: z.string().nullable(),
  fields: z.array(fieldSchema),
  defaultRate: z.object({ perSecond: z.number(), unit: z.enum(["messages", "requests"]) }).nullable(),
  webhookHelp: z.string().nullable(),
});
export type ProviderType = z.output<typeof providerTypeSchema>;

function describeType(type: string): ProviderType {
  const adapter = adapterFor(type);
  const { name, summary, channel = null, platform = null, defaultRate = null, webhookHelp = null } = adapter;
  return { type, name, summary, channel, platform, fields: fieldsOf(adapter), defaultRate, webhookHelp };
}

export const listProviderTypes = operation({
  permission: "read",
  input: noInput,
  output: pageOf(providerTypeSchema),
  run: () => Promise.resolve({ data: providerTypes.map(describeType), nextCursor: null }),
});

export const sandboxChannels = operation({
  permission: "read",
  input: noInput,
  output: z.array(channelSchema),
  run: async (ctx) =>
    (await activeProviders(ctx.db)).filter(({ type }) => type === "sandbox").map(({ channel }) => channel),
});
