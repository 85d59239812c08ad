import { type Queryable, sql } from "#server/platform/db/sql.ts";

const blockSize = 4096;
const batchesAtOnce = 25;

/** The recipients whom an import has met so far, at one bit each, so that memory stays flat. */
export class Seen {
  private readonly blocks = new Map<number, Uint8Array>();

  has(id: number): boolean {
    const byte = this.blocks.get(Math.floor(id / blockSize))?.[(id % blockSize) >> 3] ?? 0;
    return (byte & (1 << (id % 8))) !== 0;
  }

  add(ids: Iterable<number>): void {
    for (const id of ids) {
      const [key, index] = [Math.floor(id / blockSize), (id % blockSize) >> 3];
      const block = this.blocks.get(key) ?? new Uint8Array(blockSize / 8);
      block[index] = (block[index] ?? 0) | (1 << (id % 8));
      this.blocks.set(key, block);
    }
  }
}

/** Keeps a batch's people for a run that takes the import over. */
export async function storeSeen(
  tx: Queryable,
  importId: string,
  lastRow: number,
  ids: number[],
): Promise<void> {
  await tx.query(
    sql`insert into belfry.import_batches values (${importId}, ${lastRow}, ${`{${ids.join()}}`}::bigint[])`,
  );
}

export async function readSeen(db: Queryable, importId: string): Promise<Seen> {
  const seen = new Seen();
  for (let after: number | undefined = 0; after !== undefined;) {
    const batches: { lastRow: number; ids: number[] }[] = await db.query(sql`
      select last_row, to_json(recipient_ids) as ids from belfry.import_batches
      where import_id = ${importId} and last_row > ${after} order by last_row limit ${batchesAtOnce}`);
    for (const { ids } of batches) seen.add(ids);
    after = batches[batchesAtOnce - 1]?.lastRow;
  }
  return seen;
}
