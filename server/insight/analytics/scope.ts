import { z } from "zod";
import { withRuns } from "#server/sending/campaigns/manage/report.ts";
import { invalidField } from "#server/platform/base/errors.ts";
import { normalizeLocale, normalizing } from "#server/platform/text/locale.ts";
import { keySchema } from "#server/platform/text/schemas.ts";
import { channelSchema, laneSchema } from "#server/channels/schemas.ts";
import { allOf, type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { readNamedDomains } from "./domains.ts";
import { type Dimension, dimensions, none, otherDomains } from "./vocabulary.ts";

const orNone = z.literal(none);

/** Narrows figures to some deliveries, as the same filters of `GET /deliveries` do. */
export const scopeSchema = z
  .strictObject({
    channel: channelSchema,
    lane: laneSchema,
    provider: z.union([orNone, keySchema]).describe("A key, or `-` for none."),
    template: keySchema,
    campaign: z
      .union([orNone, z.coerce.number<number | string>().pipe(z.int32())], "Use a campaign's id.")
      .describe("An id, or `-` for none. A recurring campaign includes its runs."),
    locale: normalizing(
      (text) => (text === none ? text : normalizeLocale(text)),
      "Use a language tag, such as fr-CA.",
    ),
    domain: z
      .string()
      .max(255)
      .transform((text) => text.trim().toLowerCase().replace(/^@/, ""))
      .describe("A mailbox domain, `other`, or `-` for none."),
  })
  .partial();
export type Scope = z.output<typeof scopeSchema>;

export const columns: Record<Dimension, Sql> = {
  channel: sql`channel`,
  lane: sql`lane`,
  provider: sql`provider_id`,
  template: sql`template_id`,
  campaign: sql`campaign_id`,
  locale: sql`locale`,
  domain: sql`domain`,
};

export function conditionOn(dimension: Dimension, value: string | number): Sql {
  const column = columns[dimension];
  if (value === none) return sql`${column} is null`;
  switch (dimension) {
    case "provider":
      return sql`${column} = any(array(select id from belfry.providers where key = ${value}))`;
    case "template":
      return sql`${column} = (select id from belfry.templates where key = ${value})`;
    case "campaign":
      return sql`${column} = any(${withRuns(Number(value))})`;
    default:
      return sql`${column} = ${value}`;
  }
}

/** A condition on the tallies. */
export function scopeCondition(scope: Scope): Sql {
  return allOf(...dimensions.map((name) => scope[name] !== undefined && conditionOn(name, scope[name])));
}

/** A domain that has no figures of its own must not be answered with zeros. */
export async function requireCounted(db: Queryable, { domain }: Scope): Promise<void> {
  if (domain === undefined || domain === none || domain === otherDomains) return;
  if ((await readNamedDomains(db)).has(domain)) return;
  throw invalidField(
    "domain",
    `"${domain}" is too rare in the audience to have figures of its own, and is counted under "${otherDomains}".`,
  );
}
