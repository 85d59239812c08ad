import { type DeliveryState, deliveryStates } from "#server/ledger/deliveries/states.ts";
import type { Lane } from "#server/channels/registry.ts";
import type { Belfry } from "./belfry.ts";

export interface ListedDelivery {
  id: string;
  channel: string;
  lane: string;
  address: string | null;
  state: DeliveryState;
  reason: string | null;
}

interface Page {
  data: ListedDelivery[];
  nextCursor: string | null;
}

/** Every page of `GET /deliveries?filter`. */
export async function allDeliveries(belfry: Belfry, filter = ""): Promise<ListedDelivery[]> {
  const deliveries: ListedDelivery[] = [];
  const query = new URLSearchParams(`${filter}&limit=1000`);
  for (;;) {
    const { data, nextCursor } = await belfry.api<Page>("GET", `/deliveries?${query.toString()}`);
    deliveries.push(...data);
    if (!nextCursor) return deliveries;
    query.set("cursor", nextCursor);
  }
}

export function countStates(deliveries: ListedDelivery[]): Record<DeliveryState, number> {
  const counts = deliveryStates.map((state) => [
    state,
    deliveries.filter((one) => one.state === state).length,
  ]);
  return Object.fromEntries(counts) as Record<DeliveryState, number>;
}

/** Nothing is left to drain, fan out, send or record. Given a lane, the others may be busy. */
export async function isIdle(belfry: Belfry, lane?: Lane): Promise<boolean> {
  const unfinished = await belfry.sql(
    `(select from belfry.backlog where lane = coalesce($1, lane) limit 1)
     union all (select from belfry.outbox limit 1)`,
    [lane],
  );
  return unfinished.length === 0;
}
