import type { Lane } from "#server/channels/registry.ts";
import type { Failures } from "#server/ledger/backlog/failures.ts";
import type { Delivery } from "#server/ledger/backlog/load.ts";
import { blockOn } from "../health/blocks.ts";
import type { WatchedProvider } from "../health/health.ts";
import { distanceFrom } from "../accounts/sender-domains.ts";
import { parseTraffic, takes } from "../accounts/traffic.ts";
import { allowedProviders, heldUntil } from "./blocked.ts";
import type { Conditions } from "./conditions.ts";
import { chooseRoute, recheckMs, type Route, type Share } from "./route.ts";

/** Without `retryAt`, it keeps its place until one of its providers has room. */
export type Assignment = { provider: WatchedProvider } | { provider?: undefined; retryAt?: number };

/** The other providers that may take a delivery: none, only those that are down or have failed it, or one worth trying. */
export type Fallback = "none" | "tried" | "untried";

export type Assignable = Pick<Delivery, "id" | "attempts" | "providerId" | "dueAt">;

/** Shares out, within one claim, what the stream's providers can take now. */
export interface Dispatcher {
  /** Kinds of traffic with the same providers get the same object. Null stands for any traffic. */
  routeOf(traffic: string | null): Route;
  /** What the delivery would have left if `provider` failed it. */
  fallbackFor(provider: WatchedProvider, traffic: string, failures: readonly Failures[]): Fallback;
  /** Where the delivery would go. Only `reserve` uses up capacity. */
  assign(delivery: Assignable, traffic: string, failures?: readonly Failures[], address?: string): Assignment;
  reserve(provider: WatchedProvider): void;
}

/** The providers that take one kind of traffic. */
interface Pool {
  providers: WatchedProvider[];
  route: Route;
  domain: string | undefined;
}

/** How long a delivery waits for the provider that it drew before a peer takes it, so that a burst keeps to the weights. */
const patienceMs: Record<Lane, number> = { critical: 0, standard: 500, promotional: 2000 };
const lookAgainMs = 250;

/** From 0 to 1, and always the same for a delivery, so that its retries stay with one provider. */
function luckOf(deliveryId: number): number {
  const goldenRatio = 0x9e_37_79_b9;
  return (Math.imul(deliveryId % 2 ** 32, goldenRatio) >>> 0) / 2 ** 32;
}

function draw(shares: Share[], luck: number): Share | undefined {
  let point = luck * shares.reduce((sum, { provider }) => sum + provider.weight, 0);
  return shares.find(({ provider }) => (point -= provider.weight) < 0);
}

export function createDispatcher({
  usable,
  now,
  senderDomains,
  stream: { lane },
  settings: { retry },
}: Pick<Conditions, "usable" | "now" | "senderDomains" | "stream" | "settings">): Dispatcher {
  const pools = new Map<string | null, Pool>();
  const routes = new Map<string, Route>();
  const reserved = new Map<WatchedProvider, number>();
  /** The blocked providers that have been given their one probe. */
  const probed = new Set<WatchedProvider>();
  const hasRoom = ({ provider, capacity }: Share): boolean => (reserved.get(provider) ?? 0) < capacity;

  function routeAmong(providers: WatchedProvider[], domain = ""): Route {
    const key = `${providers.map(({ id }) => id).join()} ${domain}`;
    // Priorities are whole numbers, so this only orders providers of the same one.
    const priorityOf = ({ id, priority }: WatchedProvider): number =>
      priority + (domain ? distanceFrom(domain, senderDomains?.get(id)) / 10 : 0);
    const route = routes.get(key) ?? chooseRoute(providers, lane, now, priorityOf);
    routes.set(key, route);
    return route;
  }

  function poolOf(traffic: string | null): Pool {
    const known = pools.get(traffic);
    if (known) return known;
    const kind = parseTraffic(traffic);
    const providers = usable.filter((provider) => takes(provider, lane, kind));
    const pool = { providers, route: routeAmong(providers, kind.domain), domain: kind.domain };
    pools.set(traffic, pool);
    return pool;
  }

  /** A message moves on from a provider that has refused it, and a code from one that has failed it in any way. */
  function untried(providers: WatchedProvider[], failures: readonly Failures[]): WatchedProvider[] {
    const left = failures.filter(({ calls, refusedAt }) =>
      lane === "critical" ? calls > 0 : refusedAt !== null,
    );
    return left.length === 0
      ? providers
      : providers.filter(({ id }) => !left.some((one) => one.providerId === id));
  }

  /** Once it has tried them all, or has used up its attempts, it goes anywhere but where it has just been. */
  function detour(
    delivery: Assignable,
    providers: WatchedProvider[],
    failures: readonly Failures[],
    domain: string | undefined,
  ): Route | undefined {
    const fresh = untried(providers, failures);
    const exhausted = delivery.attempts >= retry.maxAttempts;
    if (fresh === providers && !exhausted) return undefined;
    const elsewhere = (among: WatchedProvider[]): WatchedProvider[] =>
      among.filter(({ id }) => id !== delivery.providerId);
    return [exhausted ? elsewhere(fresh) : fresh, elsewhere(providers)]
      .map((among) => routeAmong(among, domain))
      .find(({ shares }) => shares.length > 0);
  }

  function fallbackFor(provider: WatchedProvider, traffic: string, failures: readonly Failures[]): Fallback {
    const { providers } = poolOf(traffic);
    if (providers.length < 2) return "none";
    const working = untried(providers, failures).filter(
      (other) => other.id !== provider.id && !other.health.breaker.open,
    );
    return routeAmong(working).shares.length > 0 ? "untried" : "tried";
  }

  function assign(
    delivery: Assignable,
    traffic: string,
    failures: readonly Failures[] = [],
    address = "",
  ): Assignment {
    const { providers, route, domain } = poolOf(traffic);
    const allowed = allowedProviders(providers, probed, { lane, address, attempts: delivery.attempts }, now);
    const avoidsBlock = allowed.length < providers.length;
    const { shares, nextAt } =
      detour(delivery, allowed, failures, domain) ?? (avoidsBlock ? routeAmong(allowed, domain) : route);
    const luck = luckOf(delivery.id);
    const drawn = shares.length === 1 ? shares[0] : draw(shares, luck);
    const chosen =
      drawn && hasRoom(drawn)
        ? drawn
        : now - delivery.dueAt >= patienceMs[lane] && draw(shares.filter(hasRoom), luck);
    if (chosen) {
      if (blockOn(chosen.provider.health.blocks, address, now)) probed.add(chosen.provider);
      return chosen;
    }
    // The blocked provider has room, so the stream does not wait by itself. A long queue is looked at less often.
    if (avoidsBlock && allowed.length === 0) return { retryAt: heldUntil(providers, address, now) };
    const restMs = lookAgainMs + Math.min(recheckMs, Math.floor((now - delivery.dueAt) / 10));
    if (avoidsBlock) return { retryAt: Math.max(nextAt, now + restMs) };
    // While others of its kind can go, it would be taken again at once.
    return route.shares.some(hasRoom) ? { retryAt: now + lookAgainMs } : {};
  }

  return {
    assign,
    routeOf: (traffic) => poolOf(traffic).route,
    fallbackFor,
    reserve: (provider) => void reserved.set(provider, (reserved.get(provider) ?? 0) + 1),
  };
}
