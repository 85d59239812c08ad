import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { type CsvCell, csvResponse } from "#server/platform/text/csv.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { type Direction, directionOf } from "#server/platform/db/pagination.ts";
import type { SuppressionReason } from "../consent/consent.ts";
import { filterDetails } from "../people/audit.ts";
import { type Filter, filterFields, findRecipients, type FoundRow, recipientSort } from "./search.ts";

const pageSize = 2000;
const maxAttributeColumns = 100;

const suppressedAs: [SuppressionReason, string][] = [
  ["hard_bounce", "bounced"],
  ["manual", "suppressed"],
  ["complaint", "complained"],
  ["sms_stop", "sms_stop"],
];

/** In the importer's words, so that nobody who left comes back as a subscriber in another installation. */
function statusOf({ email, suppressions, leftMarketing, membership }: FoundRow): string {
  const main = suppressions.filter(({ channel }) => channel === (email ? "email" : "sms"));
  const suppressed = suppressedAs.find(([reason]) => main.some((held) => held.reason === reason));
  if (suppressed) return suppressed[1];
  if (leftMarketing) return "unsubscribed";
  return membership === "unsubscribed" ? "left_list" : (membership ?? "subscribed");
}

const isScalar = (value: unknown): value is string | number | boolean => typeof value !== "object";

function toCells(row: FoundRow, keys: string[]): CsvCell[] {
  const { externalId, email, phone, name, locale, timeZone, leftMarketing } = row;
  const others = new Map(Object.entries(row.attributes));
  const attributes = keys.map((key) => {
    const value = others.get(key);
    return isScalar(value) && others.delete(key) ? value : undefined;
  });
  const rest = others.size > 0 ? JSON.stringify(Object.fromEntries(others)) : undefined;
  const fields = [externalId, email, phone, name, locale, timeZone];
  return [...fields, statusOf(row), leftMarketing, ...attributes, rest];
}

/** The first page's plain attributes get a column each. Any other goes into the last column, as JSON. */
async function download(ctx: Ctx, filter: Filter, direction: Direction): Promise<Response> {
  let page = await findRecipients(ctx, filter, pageSize, undefined, direction);
  const plain = page.flatMap(({ attributes }) =>
    Object.keys(attributes).filter((key) => isScalar(attributes[key])),
  );
  const keys = [...new Set(plain)].slice(0, maxAttributeColumns).toSorted();

  async function* pages(): AsyncGenerator<CsvCell[][]> {
    while (page.length > 0) {
      yield page.filter(({ guest, membership }) => !guest || membership).map((row) => toCells(row, keys));
      if (page.length < pageSize) return;
      page = await findRecipients(ctx, filter, pageSize, page.at(-1)?.id, direction);
    }
  }
  const fields = ["ID", "Email", "Phone", "Name", "Locale", "Time zone", "Status", "Left marketing"];
  // The prefix tells the importer an attribute from a field, and keeps its spelling.
  const header = [...fields, ...keys.map((key) => `attributes.${key}`), "Attributes"];
  const { list, segment } = filter;
  const name = list ? `list-${list}` : segment ? `segment-${segment}` : "recipients";
  return csvResponse(`${name}.csv`, header, pages());
}

export const exportRecipients = operation({
  permission: "read",
  input: z.strictObject({ ...filterFields, sort: recipientSort }),
  output: z.instanceof(Response),
  audit: { action: "recipients.exported", details: ({ sort: _sort, ...filter }) => filterDetails(filter) },
  run: (ctx, { sort, ...filter }) => download(ctx, filter, directionOf(sort)),
});
