import type { Filter } from "#server/audience/segments/filter.ts";
import { largeLedger } from "../installations.ts";
import { p95s } from "../measure.ts";
import type { Row } from "../row.ts";
import { counted } from "../table.ts";

const isPro = "attributes ->> 'plan' = 'Pro'";
const spendsOver500 = "(attributes ->> 'spend')::int > 500";
const joinedSince2026 = "right(attributes ->> 'joined', 4) >= '2026'";
const onOffers =
  "id in (select recipient_id from belfry.list_members m join belfry.lists l on l.id = list_id where key = 'offers')";
const unopened = `not exists (select from belfry.recipient_engagement
  where recipient_id = r.id and last_opened_at > now() - interval '60 days')`;

const plan: Filter = { field: "attributes.plan", op: "eq", value: "pro" };
const spend: Filter = { field: "attributes.spend", op: "gt", value: 500 };
const joined: Filter = { field: "attributes.joined", op: "gte", value: "2026-01-01" };
/** Each with plain SQL that says who should match. */
const cases: [label: string, filter: Filter, matches: string][] = [
  ["part of an address", { field: "email", op: "endsWith", value: "@yahoo.com" }, "email like '%@yahoo.com'"],
  ["a text attribute", plan, isPro],
  ["a number stored as text", spend, spendsOver500],
  ["a date stored as text", joined, joinedSince2026],
  ["a list", { field: "list", op: "eq", value: "offers" }, onOffers],
  ["having opened nothing lately", { field: "opened", op: "notWithinDays", value: 60 }, unopened],
  ["not having left marketing", { field: "leftMarketing", op: "eq", value: false }, "true"],
  [
    "text and (number or date)",
    { all: [plan, { any: [spend, joined] }] },
    `${isPro} and (${spendsOver500} or ${joinedSince2026})`,
  ],
];

/** The builder's exact count, with its sample. */
export const run: Row = async function* (bench) {
  const { belfry, size } = await bench.shared(largeLedger);
  for (const [label, filter, matches] of cases) {
    const [expected] = await belfry.sql(`select count(*)::int from belfry.recipients r where ${matches}`);
    yield* await p95s(bench, belfry, `segment of ${counted(size)} by ${label}`, async () => {
      const { count } = await belfry.api<{ count: number }>("POST", "/segments/preview", { filter });
      if (count !== expected?.count) throw new Error(`Counted ${count} by ${label}, not ${expected?.count}.`);
    });
  }
};
