// Compares a backup's rows with those of the database that it was restored into.
import { isDeepStrictEqual } from "node:util";
import type { Row } from "./backups.ts";

/**
 * The tables and columns that are meant to differ, with why. When a migration moves or rewrites what users stored,
 * name it here, and have the upgrade test find it through the API.
 */
const changedOnPurpose: Record<string, string> = {
  "data_key.sealed":
    "A restore seals it with the new installation's secret. Credentials and links depend on it.",
  "templates.has_flow": "It only repeated whether the published version has a digest or an escalation.",
};

/** Describes each row of `before` that `after` lacks. It may have gained tables, columns and rows. */
export function lostRows(before: Record<string, Row[]>, after: Record<string, Row[]>): string[] {
  return Object.entries(before).flatMap(([table, rows]) => {
    if (table in changedOnPurpose) return [];
    const unmatched = [...(after[table] ?? [])];
    return rows.flatMap((row) => {
      const columns = Object.keys(row).filter((column) => !(`${table}.${column}` in changedOnPurpose));
      const index = unmatched.findIndex((other) =>
        columns.every((name) => isDeepStrictEqual(row[name], other[name])),
      );
      if (index === -1) return [`${table}: ${JSON.stringify(row).slice(0, 300)}`];
      unmatched.splice(index, 1);
      return [];
    });
  });
}
