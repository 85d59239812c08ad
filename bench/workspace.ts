import { setTimeout as sleep } from "node:timers/promises";
import { type Belfry, until } from "#e2e/belfry.ts";
import type { ProviderType } from "#e2e/emulators/all.ts";
import { importPeople } from "#e2e/workspace.ts";
import { adapterFor } from "#server/channels/adapters.ts";
import { lanes } from "#server/channels/registry.ts";
import { toToken } from "#server/channels/push/webpush/subscription.ts";
import { addressOf, channelOf, newsletter, phoneOf, shortNews } from "./message.ts";
import type { Bench } from "./row.ts";
import type { Sink } from "./sink/sink.ts";

export interface Sending {
  belfry: Belfry;
  sink: Sink;
}

/** A Belfry that sends to the sink at no set rate, with the templates "news", "receipt" and "code". */
export async function startSending(bench: Bench, ...types: ProviderType[]): Promise<Sending> {
  const [belfry, sink] = await Promise.all([bench.startBelfry(), bench.startSink()]);
  for (const type of types) {
    const unlimited = adapterFor(type).defaultRate ? { ratePerSecond: 1_000_000 } : {};
    await belfry.api("PUT", `/providers/${channelOf(type)}`, {
      ...(await sink.provider(type)),
      ...unlimited,
    });
  }
  if (types.some((type) => channelOf(type) === "sms")) {
    await belfry.api("PATCH", "/settings", { sms: { dailyBudget: 1_000_000_000 } });
  }
  if (bench.runs > 3) {
    // The default cap has room for three runs.
    const cap = { lane: "promotional", max: bench.runs, windowSeconds: 86_400, onExceed: "drop" };
    await belfry.api("PATCH", "/settings", { caps: [cap] });
  }
  for (const [key, category, link] of [
    ["news", "marketing", "{{ links.unsubscribe }}"],
    ["receipt", "transactional", "{{ links.preferences }}"],
    ["code", "security", "https://shop.example/sign-in?code={{ data.code }}"],
  ] as const) {
    const body = shortNews("{{ recipient.name }}");
    const contents = {
      email: newsletter("{{ recipient.name }}", link),
      sms: { body },
      push: { title: "Spring news", body, url: "https://shop.example/spring" },
    };
    const en = Object.fromEntries(types.map((type) => [channelOf(type), contents[channelOf(type)]]));
    await belfry.api("PUT", `/templates/${key}`, { category, content: { en } });
  }
  return { belfry, sink };
}

/** "Belfry is ready" is printed while the workers may still be loading. */
export async function workersStarted(belfry: Belfry, since: number): Promise<void> {
  const served = "select distinct unnest(lanes) from belfry.workers where started_at > $1";
  await until(
    "the workers have started",
    async () => (await belfry.sql(served, [new Date(since)])).length === lanes.length,
  );
}

/** Stops Belfry and its Postgres, and starts them again, so that setting up has left nothing warm. */
export async function restart(belfry: Belfry): Promise<void> {
  await belfry.main.stop();
  const startedAt = Date.now();
  await belfry.startAgain();
  await workersStarted(belfry, startedAt);
  // A worker is listed a moment before it has finished starting.
  await sleep(1000);
}

/** Once Next has served a page, its async hooks add to the cost of every request, as they do in real use. */
export async function openConsole(belfry: Belfry): Promise<void> {
  const response = await fetch(`${belfry.url}/sign-in`);
  if (!response.ok) throw new Error(`The console answered ${response.status}.`);
  await response.text();
}

/** Makes a list named after the group. Each member's id is their name. */
export function addGroup(
  belfry: Belfry,
  group: string,
  size: number,
  fieldsOf?: (index: number) => Record<string, string>,
): Promise<void> {
  const people = Array.from({ length: size }, (_, index) => {
    const name = `${group}${index}`;
    return { id: name, name, email: addressOf(group, index), ...fieldsOf?.(index) };
  });
  return importPeople(belfry, group, people);
}

/** Gives each of a group a device, or a number that has opted in. The API would take a call for each. */
export async function makeReachable(
  { belfry, sink }: Sending,
  group: string,
  type: ProviderType,
): Promise<void> {
  const inGroup = "external_id ~ ('^' || $1 || '[0-9]+$')";
  if (channelOf(type) === "push") {
    const token = await sink.token(type);
    await belfry.sql(
      `insert into belfry.devices (recipient_id, platform, token, registered_at)
       select id, $2, replace($3, 'NAME@', external_id || '@'), now() from belfry.recipients where ${inGroup}`,
      [group, type, toToken(token) ?? token],
    );
  } else if (channelOf(type) === "sms") {
    await belfry.sql(
      `update belfry.recipients set phone = $2 || lpad(substr(external_id, length($1) + 1), 6, '0'), preferences = $3
       where ${inGroup}`,
      [group, phoneOf(0).slice(0, -6), { categories: { marketing: { sms: true } } }],
    );
  }
}
