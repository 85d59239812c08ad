// Turns the declarations of `tables.ts` into SQL.
import { join, raw, type Sql, sql } from "#server/platform/db/sql.ts";
import type { ErasedRows, ErasureSteps, PersonalTable, Retention, RetentionSteps } from "./declaration.ts";
import { expiringTables, personalTables } from "./tables.ts";

const personal = Object.entries<PersonalTable>(personalTables);

export const retentions: [table: string, retention: Retention][] = [
  ...personal.flatMap(([table, { retention }]): [string, Retention][] =>
    typeof retention === "string" ? [] : [[table, retention]],
  ),
  ...Object.entries(expiringTables),
];

function statement(table: string, rows: ErasedRows | undefined): Sql[] {
  if (!rows) return [];
  const name = raw(`belfry.${table}`);
  return [
    "set" in rows
      ? sql`update ${name} set ${rows.set} where ${rows.where}`
      : sql`delete from ${name} where ${rows}`,
  ];
}

/** One statement for each table that takes part in this step of an erasure. */
export function erasing<Step extends keyof ErasureSteps>(step: Step, known: ErasureSteps[Step]): Sql[] {
  return personal.flatMap(([table, { erase }]) => {
    const steps: { [S in keyof ErasureSteps]?: (known: ErasureSteps[S]) => ErasedRows } =
      typeof erase === "string" ? {} : erase;
    return statement(table, steps[step]?.(known));
  });
}

/** One statement for each table that takes part in this step of retention. */
export function expiring<Step extends keyof RetentionSteps>(step: Step, known: RetentionSteps[Step]): Sql[] {
  return retentions.flatMap(([table, retention]) => {
    const steps: { [S in keyof RetentionSteps]?: (known: RetentionSteps[S]) => Sql } = retention;
    return statement(table, steps[step]?.(known));
  });
}

/** The parts of a `with` clause, so that the statements take one round trip and see the same rows. */
export function asSteps(statements: Sql[]): Sql {
  return join(statements.map((one, index) => sql`${raw(`step_${index}`)} as (${one})`));
}

export function together(statements: Sql[]): Sql {
  return sql`with ${asSteps(statements)} select`;
}
