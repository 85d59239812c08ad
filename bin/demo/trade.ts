import { putEndpoint } from "#server/insight/webhooks/endpoints.ts";
import { historyDays, millis } from "./agenda.ts";
import { chance, pick } from "./chance.ts";
import { type Customer, customer, customers, hasApp, shoppers } from "./people.ts";
import type { Shop } from "./shop.ts";
import { site } from "./templates.ts";

/** A body for `POST /notifications`. */
export interface Send {
  template: string;
  to: string;
  channels: string[];
  data: Record<string, unknown>;
}

const products = [
  { name: "Linen throw", price: 89 },
  { name: "Stoneware mug", price: 24.5 },
  { name: "Oak serving board", price: 46 },
  { name: "Beeswax candles", price: 18 },
  { name: "Wool cushion", price: 54 },
  { name: "Copper watering can", price: 62 },
];
const currencies: Record<string, string> = { "en-GB": "GBP", "en-US": "USD" };
const signUpsPerDay = 6;

/** Order numbers rise with time. */
const orderIdAt = (time: number): string => String(Math.floor(time / 20_000) % 1_000_000);

export function codeFor({ id }: Pick<Customer, "id">, channel: string): Send {
  const code = String(100_000 + Math.floor(Math.random() * 900_000));
  return { template: "otp", to: id, channels: [channel], data: { code } };
}

export function shippingNotice(
  { id, locale }: Pick<Customer, "id" | "locale">,
  time: number,
  channels: string[],
): Send {
  const orderId = orderIdAt(time);
  const items = [...new Set([pick(products, id + orderId), pick(products, orderId)])];
  const data = {
    orderId,
    trackingUrl: `${site}/track/${orderId}`,
    arrivesOn: new Date(time + millis({ days: 2 })).toISOString().slice(0, 10),
    currency: currencies[locale] ?? "EUR",
    items: items.map((item) => ({ ...item, quantity: item.price < 30 ? 2 : 1 })),
  };
  return { template: "order-shipped", to: id, channels, data };
}

/** What the shop's application sends all day. */
export function everydaySend(seed: string, time: number): Send {
  const person = pick(shoppers, `who ${seed}`);
  const lot = chance(`what ${seed}`);
  if (lot < 0.4) return codeFor(person, person.phone ? "sms" : "email");
  if (lot < 0.46) {
    const data = { resetUrl: `${site}/reset?token=${orderIdAt(time)}` };
    return { template: "password-reset", to: person.id, channels: ["email"], data };
  }
  if (lot < 0.66 && person.phone)
    return {
      template: "out-for-delivery",
      to: person.id,
      channels: ["sms"],
      data: { orderId: orderIdAt(time) },
    };
  return shippingNotice(person, time, hasApp(person) ? ["email", "push"] : ["email"]);
}

function stockAlert(seed: string): Send {
  const data = { product: pick(products, seed).name };
  return { template: "back-in-stock", to: pick(shoppers, seed).id, channels: ["inApp"], data };
}

/** Each day's new customers and restocked shelves. The rest of the past is in `ledger.ts`. */
export function planPastTrade({ agenda, call }: Shop): void {
  for (let day = 0; day < historyDays; day++) {
    const welcomes = Array.from({ length: signUpsPerDay }, (_, n) => ({
      template: "welcome",
      to: customer(customers.length + day * signUpsPerDay + n),
      data: { startUrl: `${site}/account` },
    }));
    const alerts = Array.from({ length: 8 + chance(`stock ${day}`) * 16 }, (_, n) =>
      stockAlert(`${day} ${n}`),
    );
    const time = agenda.ago({ days: historyDays - 1 - day, hours: 2 });
    agenda.at(time, () => call("POST", "/notifications/batch", { notifications: [...welcomes, ...alerts] }));
    for (const { to } of alerts.slice(0, alerts.length * 0.4))
      agenda.at(time + millis({ hours: 1 }), () => call("POST", `/recipients/${to}/inbox/read`, {}));
  }
}

/** A send every few seconds, for as long as the demo runs. */
export async function planLiveTrade({ agenda, attempt, team, providers }: Shop): Promise<void> {
  await putEndpoint(team.developer, { key: "web-shop", url: providers.webhookUrl });
  function trade(n: number): Promise<Response> {
    agenda.after({ seconds: 1 + chance(`pause ${n}`) * 6 }, () => trade(n + 1));
    // The visitor may have changed a template, or revoked the key.
    return attempt(
      "POST",
      "/notifications",
      n % 12 === 11 ? stockAlert(`${n}`) : everydaySend(`${n}`, Date.now()),
    );
  }
  await trade(0);
}
