import { type Lane, lanes } from "#server/channels/registry.ts";
import type { ProviderView } from "./providers.ts";

// What the providers' routing adds up to, in words. The console imports this too.

interface Category {
  key: string;
  name: string;
}

const list = (items: string[], type: Intl.ListFormatType = "conjunction"): string =>
  new Intl.ListFormat("en-GB", { type }).format(items);

export type Routing = Pick<
  ProviderView,
  "key" | "channel" | "platform" | "priority" | "weight" | "lanes" | "categories"
>;

type Limits = Pick<Routing, "lanes" | "categories">;

function takes(provider: Limits, lane: Lane, category?: string): boolean {
  return (
    (provider.lanes?.includes(lane) ?? true) &&
    (!category || (provider.categories?.includes(category) ?? true))
  );
}

export interface Role {
  /** How many priorities come before it, for the messages where it stands best: 0 is a first choice. */
  rank: number;
  /** Of those messages, if it has peers. */
  share?: string;
}

export function roleOf(provider: Routing, all: Routing[], categories: Category[]): Role {
  const { channel, platform, priority, weight } = provider;
  const rivals = all.filter((other) => other.channel === channel && other.platform === platform);
  const keys = provider.categories ?? categories.map(({ key }) => key);
  const places = (provider.lanes ?? lanes).flatMap((lane) =>
    keys.map((key) => {
      const takers = rivals.filter((other) => takes(other, lane, key));
      const before = new Set(takers.map((other) => other.priority).filter((other) => other < priority));
      const total = takers.reduce((sum, other) => sum + (other.priority === priority ? other.weight : 0), 0);
      return { rank: before.size, percent: Number(((100 * weight) / total).toPrecision(2)) };
    }),
  );
  const rank = Math.min(...places.map((place) => place.rank));
  const percents = places.filter((place) => place.rank === rank).map((place) => place.percent);
  const [least, most] = [Math.min(...percents), Math.max(...percents)];
  return least === 100 ? { rank } : { rank, share: least === most ? `${least}%` : `${least}–${most}%` };
}

/** What a provider's routing means beside the others that could take the same messages. Nothing if there are none. */
export function standingOf(provider: Routing, others: Routing[], categories: Category[]): string | undefined {
  const rivals = others.filter(
    (other) =>
      other.channel === provider.channel &&
      other.platform === provider.platform &&
      lanes.some((lane) =>
        categories.some(({ key }) => takes(provider, lane, key) && takes(other, lane, key)),
      ),
  );
  if (rivals.length === 0) return undefined;
  const named = (order: number): string =>
    list(
      rivals.filter((other) => Math.sign(other.priority - provider.priority) === order).map(({ key }) => key),
    );
  const [before, beside, after] = [named(-1), named(0), named(1)];
  const { rank, share } = roleOf(provider, [provider, ...rivals], categories);
  return [
    before && rank === 0 && "It is the first choice for what no earlier provider takes.",
    before && `It takes over from ${before} only in an outage.`,
    beside && `It shares the load with ${beside}${share ? `, and takes ${share} of it` : ""}.`,
    after && `It goes before ${after}.`,
  ]
    .filter(Boolean)
    .join(" ");
}

function laneWords(some: Lane[], type?: Intl.ListFormatType): string {
  return `${list(some, type)} ${some.length > 1 && !type ? "lanes" : "lane"}`;
}

export function takesWords(provider: ProviderView, categories: Category[]): string {
  const names = provider.categories?.map((key) => categories.find((one) => one.key === key)?.name ?? key);
  if (!provider.lanes) return names ? list(names) : "Everything";
  return `${names ? list(names) : "Everything"} in the ${laneWords(provider.lanes)}`;
}

/** What none of one channel's `providers` takes. */
export function gapsIn(providers: Limits[], categories: Category[]): string[] {
  const missing = (category?: string): Lane[] =>
    lanes.filter((lane) => !providers.some((one) => takes(one, lane, category)));
  const unserved = missing();
  const ofCategories = categories.flatMap(({ key, name }) => {
    const own = missing(key).filter((lane) => !unserved.includes(lane));
    if (own.length === 0) return [];
    return own.length + unserved.length === lanes.length
      ? name
      : `${name} in the ${laneWords(own, "disjunction")}`;
  });
  return [...(unserved.length > 0 ? [`the ${laneWords(unserved, "disjunction")}`] : []), ...ofCategories];
}
