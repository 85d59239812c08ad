import type { Belfry } from "./belfry.ts";

// Sends that must hold up nobody else's. All of them go by email, to addresses that start with "trouble".

export const isTrouble = (address: string): boolean => address.startsWith("trouble");

const numbers = (count: number, first = 0): number[] =>
  Array.from({ length: count }, (_, index) => first + index);

/** The time that "statement" takes to render grows with the square of its orders. */
export async function prepareForTrouble(belfry: Belfry): Promise<void> {
  const html = `<p>{% for order in data.orders %}{{ data.orders | where_exp: "other", "other.shop == order.shop" | size }} {% endfor %}</p>`;
  const content = { en: { email: { subject: "Your statement", html, text: "Your statement" } } };
  await belfry.api("PUT", "/templates/statement", { category: "transactional", content });
}

function statementFor(name: string, lane: string, orders: number): object {
  const data = { orders: numbers(orders).map((id) => ({ id, shop: id % 7 })) };
  return { template: "statement", to: { id: name, email: `${name}@example.com` }, lane, data };
}

export async function sendSlowMessages(
  belfry: Belfry,
  lane: string,
  count: number,
  orders: number,
): Promise<void> {
  const notifications = numbers(count).map((n) =>
    statementFor(`trouble-${lane}-${orders}-${n}`, lane, orders),
  );
  await belfry.api("POST", "/notifications/batch", { notifications });
}

/** Postgres refuses to store its claim, as it would a value that it cannot hold. */
export async function sendPoison(belfry: Belfry, lane: string): Promise<void> {
  await belfry.sql(`
    create or replace function public.poisoned() returns trigger language plpgsql
      as 'begin raise exception ''unstorable value'' using errcode = ''22021''; end';
    create or replace trigger poisoned before insert or update on belfry.deliveries for each row
      when (new.state = 'sending' and new.address like 'trouble-poison%') execute function public.poisoned()`);
  await belfry.api("POST", "/notifications", statementFor(`trouble-poison-${lane}`, lane, 1));
}

/** As an application in a loop would. `cancelKey: "flood"` withdraws what has not gone. */
export async function sendFlood(belfry: Belfry, count: number): Promise<void> {
  const send = { cancelKey: "flood", ...statementFor("trouble-flooded", "standard", 1) };
  for (let left = count; left > 0; left -= 1000) {
    const notifications = numbers(Math.min(left, 1000)).map(() => send);
    await belfry.api("POST", "/notifications/batch", { notifications });
  }
}
