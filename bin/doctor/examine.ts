import type { Resolver } from "node:dns/promises";
import { liveWorkers } from "#server/ledger/backlog/workers.ts";
import { unreadableOutboxes } from "#server/sending/outbox/relay.ts";
import { groupBy } from "#server/platform/base/collections.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { withDataKey } from "#server/workspace/access/data-key.ts";
import { isMigrated } from "#server/platform/runtime/migrate.ts";
import { channels, lanes } from "#server/channels/registry.ts";
import { configProblems } from "#server/channels/adapter/config.ts";
import { domainOf } from "#server/channels/messages/mailbox.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { gapsIn } from "#server/providers/setup/roles.ts";
import {
  activeProviders,
  openConfig,
  type Provider,
  readableConfig,
} from "#server/providers/accounts/store.ts";
import { platformOf } from "#server/providers/accounts/traffic.ts";
import { explainAllowList, notYetInForce } from "#server/providers/staging/allow-list.ts";
import { storedAllowList } from "#server/providers/staging/store.ts";
import { readBrand } from "#server/content/surroundings/brand.ts";
import { examineDatabase, examineRoom } from "./database.ts";
import { examinePublicAddress, examineSenders, type Sender } from "./dns.ts";
import type { Finding } from "./finding.ts";

function examineProvider(ctx: Ctx, provider: Provider): Finding {
  const { key, type, channel } = provider;
  if (type === "sandbox")
    return ["warning", `The ${channel} channel goes to the sandbox, so nothing is really sent.`];
  try {
    const config = openConfig(ctx, provider);
    const problems = configProblems(adapterFor(type), config);
    if (problems.length > 0)
      return ["problem", `The settings of the provider "${key}" need changing. ${problems.join(" ")}`];
    const reports = adapterFor(type).reports?.(config);
    const has = `The ${channel} channel has the provider "${key}" (${type})`;
    return reports?.length === 0
      ? ["warning", `${has}, but bounces that come later go unnoticed: set up its reports on its page.`]
      : ["ok", `${has}.`];
  } catch {
    return [
      "problem",
      `The provider "${key}" was saved under a secret that has since been forgotten: enter its settings again.`,
    ];
  }
}

async function examineProviders(ctx: Ctx): Promise<Finding[]> {
  const providers = await activeProviders(ctx.db);
  const categories = await ctx.prisma.category.findMany({ orderBy: { key: "asc" } });
  return channels.flatMap((channel): Finding[] => {
    const own = providers.filter((provider) => provider.channel === channel);
    if (own.length === 0)
      return [["warning", `The ${channel} channel has no provider, so its messages wait.`]];
    const gaps = [...groupBy(own, (provider) => platformOf(provider) ?? channel)].flatMap(([medium, some]) =>
      gapsIn(some, categories).map((gap): Finding => [
        "warning",
        `No ${medium} provider takes ${gap}, so such messages wait.`,
      ]),
    );
    return [...own.map((provider) => examineProvider(ctx, provider)), ...gaps];
  });
}

/** Each email provider sends from its own sender, and from the workspace's. */
function senderDomains(from: string, brand: { from?: string | null }): string[] {
  return [...new Set([from, brand.from ?? from].map(domainOf).filter(Boolean))];
}

async function askProviders(ctx: Ctx): Promise<Finding[]> {
  const brand = await readBrand(ctx.db);
  const answers = (await activeProviders(ctx.db)).map(async (provider) => {
    const config = readableConfig(ctx, provider);
    if (typeof config?.from !== "string" || provider.channel !== "email") return [];
    return (await adapterFor(provider.type).examine?.(config, senderDomains(config.from, brand))) ?? [];
  });
  return (await Promise.all(answers)).flat();
}

async function readSenders(ctx: Ctx): Promise<Sender[]> {
  const brand = await readBrand(ctx.db);
  return (await activeProviders(ctx.db)).flatMap((provider) => {
    const { type, channel } = provider;
    const config = readableConfig(ctx, provider);
    if (channel !== "email" || typeof config?.from !== "string") return [];
    const returnDomain = typeof config.returnPath === "string" ? domainOf(config.returnPath) : undefined;
    const dkim = adapterFor(type).dkimRecord?.(config);
    return senderDomains(config.from, brand).map((domain) => ({ type, domain, returnDomain, dkim }));
  });
}

async function reach(ctx: Ctx): Promise<Finding> {
  const stored = await storedAllowList(ctx.db);
  if (stored) return ["warning", explainAllowList(stored)];
  return ctx.config.allowTo
    ? ["warning", notYetInForce]
    : ["ok", "Messages may go to everyone: this installation has no BELFRY_ALLOW_TO."];
}

async function workers(ctx: Ctx): Promise<Finding> {
  const served = (await liveWorkers(ctx.db)).flatMap((worker) => worker.lanes);
  const unserved = lanes.filter((lane) => !served.includes(lane));
  return unserved.length > 0
    ? ["warning", `No worker is running for these lanes: ${unserved.join(", ")}.`]
    : ["ok", "Every lane has a running worker."];
}

/** What `belfry doctor` finds, a line at a time. */
export async function* examine(ctx: Ctx, resolver: Resolver): AsyncGenerator<Finding> {
  yield await examinePublicAddress(resolver, ctx.config.url);
  yield* examineDatabase(ctx);
  for (const { name, message } of await unreadableOutboxes(ctx)) {
    yield ["problem", `The outbox at ${name} cannot be read (${message}): check BELFRY_OUTBOX_URLS.`];
  }
  if (!(await isMigrated(ctx))) {
    yield ["warning", "The tables are not up to date: run `belfry migrate`, or start Belfry."];
    return;
  }
  yield ["ok", "The tables are up to date."];
  yield await examineRoom(ctx);
  yield await reach(ctx);
  const unlocked = await withDataKey(ctx);
  yield* await examineProviders(unlocked);
  yield* await askProviders(unlocked);
  yield* await examineSenders(resolver, await readSenders(unlocked));
  yield await workers(ctx);
}
