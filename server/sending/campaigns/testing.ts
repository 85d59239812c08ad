import type { z } from "zod";
import type { Emulator, Received } from "#e2e/emulators/emulator.ts";
import { startSmtp } from "#e2e/emulators/smtp.ts";
import { sql } from "#server/platform/db/sql.ts";
import { testContext, type TestCtx } from "#server/platform/runtime/testing.ts";
import type { Preferences } from "#server/audience/consent/consent.ts";
import { putProvider } from "#server/providers/setup/providers.ts";
import { started } from "#server/channels/testing.ts";
import { putList } from "#server/audience/recipients/lists.ts";
import { putTemplate } from "#server/content/publishing/publish.ts";
import { createCampaign } from "./manage/campaigns.ts";
import { startCampaign } from "./manage/steering.ts";
import type { DurationLike } from "luxon";
import { runUntilIdle } from "#worker/testing.ts";

export interface TestPerson {
  id?: string;
  email?: string | null;
  phone?: string;
  name?: string;
  locale?: string;
  timeZone?: string;
  attributes?: Record<string, unknown>;
  preferences?: Preferences;
}

/** Puts people on a list. Unless told otherwise, the nth has the id `LIST-n` and an address to match. */
export async function addPeople(ctx: TestCtx, list: string, people: number | TestPerson[]): Promise<void> {
  const given = typeof people === "number" ? Array.from({ length: people }, (): TestPerson => ({})) : people;
  const rows = given.map((person, index) => {
    const id = person.id ?? `${list}-${index + 1}`;
    return { id, email: `${id}@example.com`, attributes: {}, ...person };
  });
  const now = ctx.clock.now();
  await putList(ctx, { key: list, name: list });
  await ctx.db.query(sql`
    with added as (
      insert into belfry.recipients
        (external_id, email, phone, name, locale, time_zone, attributes, preferences, created_at, updated_at)
      select *, ${now}::timestamptz, ${now}::timestamptz from json_to_recordset(${JSON.stringify(rows)})
        as p(id text, email text, phone text, name text, locale text, "timeZone" text, attributes jsonb, preferences jsonb)
      on conflict (external_id) where external_id is not null do update set updated_at = excluded.updated_at returning id
    )
    insert into belfry.list_members (list_id, recipient_id, state, source, changed_at)
    select (select id from belfry.lists where key = ${list}), id, 'subscribed', 'api', ${now} from added`);
}

export async function putEmail(
  ctx: TestCtx,
  key: string,
  subject: string,
  category = "marketing",
): Promise<void> {
  const html = `<html><body><a href="https://shop.example/sale">Sale</a> <a href="{{ links.unsubscribe }}">Leave</a></body></html>`;
  await putTemplate(ctx, { key, category, content: { en: { email: { subject, html } } } });
}

type Draft = Partial<z.input<typeof createCampaign.input>>;

export interface Shop {
  ctx: TestCtx;
  smtp: Emulator;
  /** Makes a draft of the template "news" to the list "all". */
  draft: (changes?: Draft) => Promise<{ id: number }>;
  start: (changes?: Draft) => Promise<{ id: number }>;
  /** The address of each email that has arrived, in order of arrival. */
  inboxes: () => string[];
}

/** A workspace with a mail server, the template "news" and the list "all". */
export async function testShop(people: number | TestPerson[], now?: string): Promise<Shop> {
  const ctx = await testContext({ now });
  const smtp = await started(startSmtp());
  await putProvider(ctx, { key: "mail", ...smtp.providerBody() });
  await putEmail(ctx, "news", "News");
  await addPeople(ctx, "all", people);

  const draft: Shop["draft"] = async (changes) => {
    const { id } = await createCampaign(ctx, {
      name: "News",
      template: "news",
      audience: { list: "all" },
      ...changes,
    });
    return { id };
  };
  return {
    ctx,
    smtp,
    draft,
    start: async (changes) => ({ id: (await startCampaign(ctx, await draft(changes))).id }),
    inboxes: () => smtp.received.map((message) => message.to),
  };
}

export const browser = {
  "user-agent": "Mozilla/5.0 (X11; Linux x86_64; rv:140.0) Gecko/20100101 Firefox/140.0",
};

/** The paths of an email's open pixel and of its first counted link. */
export async function trackedPaths(
  smtp: Emulator,
  message: Received,
): Promise<{ open: string; click: string }> {
  const { html = "" } = await smtp.read(message);
  return { open: /\/t\/o\/[^"]+/.exec(html)?.[0] ?? "", click: /\/t\/c\/[^"]+/.exec(html)?.[0] ?? "" };
}

/** Moves the clock on by a duration, or to a time, in one step, and runs all that is then due. */
export async function skip(ctx: TestCtx, to: DurationLike | string): Promise<void> {
  if (typeof to === "string") ctx.clock.set(to);
  else ctx.clock.advance(to);
  await runUntilIdle(ctx);
}
