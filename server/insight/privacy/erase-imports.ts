import { settleOptions } from "#server/audience/imports/imports.ts";
import { addressesIn } from "#server/audience/imports/columns/mentions.ts";
import { endImport, type ImportRow } from "#server/audience/imports/store.ts";
import { openSheets } from "#server/audience/imports/inspect.ts";
import { openFile } from "#server/audience/imports/files/upload.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import { sql } from "#server/platform/db/sql.ts";
import { hashAddress } from "#server/audience/consent/erased-addresses.ts";

export const erasedFromImport =
  "The file, or a question about it, named someone who has since been erased, so it was deleted. Upload it again without them.";

async function holdsAny(ctx: Ctx, draft: ImportRow, hashes: Set<string>): Promise<boolean> {
  const options = await settleOptions(ctx.db, draft, {});
  const isErased = (address: string): boolean => hashes.has(hashAddress(ctx, address));
  try {
    for (const sheet of await openSheets(openFile(ctx.db, draft.id, draft.bytes), options)) {
      for await (const { rows } of sheet.read()) {
        if (rows.some(({ cells }) => addressesIn(cells, options.defaultCountry).some(isErased))) return true;
      }
    }
  } catch (error) {
    // What cannot be read cannot be imported either, and expires with the draft.
    if (!(error instanceof BelfryError)) throw error;
  }
  return false;
}

/** A file cannot be edited, so an unstarted import that holds one of these people fails, and says why. */
export async function eraseDraftImports(ctx: Ctx, formerIds: number[], uploadedBy: Date): Promise<void> {
  const drafts = await ctx.db.query<ImportRow>(
    sql`select * from belfry.imports where state = 'draft' and created_at <= ${uploadedBy}`,
  );
  const erased = await ctx.db.query<{ hash: string }>(
    sql`select hash from belfry.erased_addresses where former_id = any(${formerIds}) and successor_id is null`,
  );
  const hashes = new Set(erased.map(({ hash }) => hash));
  for (const draft of drafts) {
    if (await holdsAny(ctx, draft, hashes))
      await endImport(ctx, draft.id, "failed", erasedFromImport, "draft");
  }
}
