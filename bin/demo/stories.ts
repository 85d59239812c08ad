import { DateTime, type DurationLike } from "luxon";
import { sql } from "#server/platform/db/sql.ts";
import { createPreferenceLinks, updatePreferences } from "#server/audience/consent/preferences.ts";
import { millis } from "./agenda.ts";
import { outages } from "./outages.ts";
import type { Customer } from "./people.ts";
import { mistypedDomain } from "./readers.ts";
import type { Shop } from "./shop.ts";
import { codeFor, shippingNotice } from "./trade.ts";

type Person = Omit<Customer, "attributes">;

interface Stage extends Shop {
  person: Person;
  /** Plans a step so long before the demo was started. */
  once(ago: DurationLike, step: () => unknown): void;
  send(body: object): Promise<void>;
  ship(channels: string[]): Promise<void>;
}

/** Someone who writes to support. */
interface Story {
  /** What the agent has to go on. */
  find: string;
  complaint: string;
  person: Person;
  plan(stage: Stage): void;
}

export const stories: Story[] = [
  {
    find: "07700 900123",
    complaint: "I never got my code",
    person: {
      id: "cus_9001",
      name: "Maya Okafor",
      email: "maya.okafor@example.com",
      phone: "+447700900123",
      locale: "en-GB",
      timeZone: "Europe/London",
    },
    plan({ person, once, send, ship }) {
      once({ days: 8, hours: 2 }, () =>
        Promise.all([send(codeFor(person, "sms")), ship(["email", "inApp"])]),
      );
      once(millis(outages.twilio.ago) - millis({ minutes: 6 }), () => send(codeFor(person, "sms")));
    },
  },
  {
    find: "Jonas Weber",
    complaint: "I get no emails at all",
    person: {
      id: "cus_9002",
      name: "Jonas Weber",
      email: `jonas.weber@${mistypedDomain}`,
      locale: "de",
      timeZone: "Europe/Berlin",
    },
    plan({ once, ship }) {
      once({ days: 4, hours: 2 }, () => ship(["email"]));
      once({ days: 1, hours: 2 }, () => ship(["email"]));
    },
  },
  {
    find: "camille.laurent@example.org",
    complaint: "My friend had a voucher, and I did not",
    person: {
      id: "cus_9003",
      name: "Camille Laurent",
      email: "camille.laurent@example.org",
      locale: "fr",
      timeZone: "Europe/Paris",
    },
    plan({ person, once, ship, call, visit, team }) {
      const { id } = person;
      once({ days: 27, hours: 2 }, async () => {
        await call("PUT", `/recipients/${id}`, { attributes: { city: "Lyon", tier: "gold", orders: 12 } });
        await call("PUT", `/lists/customers/members/${id}`, {});
      });
      once({ days: 18, hours: 2 }, async () => {
        const { unsubscribe } = await createPreferenceLinks(team.support, { id });
        await visit(unsubscribe, { method: "POST", body: new URLSearchParams("List-Unsubscribe=One-Click") });
      });
      once({ days: 9, hours: 2 }, () => ship(["email"]));
    },
  },
  {
    find: "+1 415 555 0142",
    complaint: "Your texts have stopped",
    person: {
      id: "cus_9004",
      name: "Sam Rivera",
      email: "sam.rivera@example.net",
      phone: "+14155550142",
      locale: "en-US",
      timeZone: "America/Los_Angeles",
    },
    plan({ person, once, send, providers }) {
      once({ days: 14, hours: 2 }, () => send(codeFor(person, "sms")));
      once({ days: 13, hours: 2 }, () => providers.twilio.reply("+14155550142", "STOP"));
      once({ hours: 2 }, () => send(codeFor(person, "sms")));
    },
  },
  {
    find: "Yuki Tanaka",
    complaint: "The email came, but nothing on my phone",
    person: {
      id: "cus_9005",
      name: "Yuki Tanaka",
      email: "yuki.tanaka@example.com",
      locale: "ja",
      timeZone: "Asia/Tokyo",
    },
    plan({ person: { id, timeZone: zone }, agenda, once, ship, call, team }) {
      const hour = (hours: number): string =>
        DateTime.fromMillis(agenda.ago(0), { zone }).plus({ hours }).toFormat("HH:00");
      once({ days: 10, hours: 2 }, async () => {
        await call("POST", `/recipients/${id}/devices`, { platform: "fcm", token: "demo-yukis-phone" });
        await updatePreferences(team.support, { id, quietHours: { from: hour(-2), to: hour(7) } });
      });
      once({ minutes: 22 }, () => ship(["email", "push"]));
    },
  },
  {
    find: "omar.haddad@example.net",
    complaint: "Nobody told me that it had shipped",
    person: {
      id: "cus_9006",
      name: "Omar Haddad",
      email: "omar.haddad@example.net",
      locale: "ar",
      timeZone: "Asia/Dubai",
    },
    plan({ person: { id }, ctx, once, attempt, ship }) {
      once({ days: 16, hours: 2 }, () => ship(["email", "inApp"]));
      // Two slips of the shop's own code: one by REST, and one through the outbox.
      once({ hours: 3 }, () =>
        attempt("POST", "/notifications", { template: "order-shipped", to: id, data: { orderId: "8814" } }),
      );
      once({ days: 2, hours: 2 }, () =>
        ctx.db.query(sql`
          insert into belfry.outbox (template, recipient, data, created_at)
          values ('order-shiped', ${id}, '{"orderId": "8790"}', ${ctx.clock.now()})`),
      );
    },
  },
];

export function planStories(shop: Shop): void {
  const { agenda, call } = shop;
  const once: Stage["once"] = (ago, step) => agenda.at(agenda.ago(ago), step);
  const send: Stage["send"] = (body) => call("POST", "/notifications", body);
  for (const { person, plan } of stories) {
    once({ days: 28, hours: 2 }, () => call("PUT", `/recipients/${person.id}`, person));
    const ship: Stage["ship"] = (channels) =>
      send(shippingNotice(person, agenda.clock.now().getTime(), channels));
    plan({ ...shop, person, once, send, ship });
  }
}
