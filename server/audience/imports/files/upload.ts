import { setImmediate } from "node:timers/promises";
import { BelfryError, conflict } from "#server/platform/base/errors.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { limits } from "./vocabulary.ts";

const chunkBytes = 2 ** 20;
/** Parsing a piece takes a few milliseconds, which is as long as an import holds up the rest of its process. */
const pieceBytes = 2 ** 15;

export interface StoredFile {
  size: number;
  /** The bytes from `start` up to `end`, in small pieces. */
  read(start: number, end: number): AsyncGenerator<Buffer>;
}

export function checkFileSize(bytes: number): void {
  if (bytes > limits.fileMegabytes * 2 ** 20) {
    throw new BelfryError("too_large", `A file may be up to ${limits.fileMegabytes} MB. Split it in parts.`);
  }
}

/** Stores a stream as it arrives, and returns its size. */
export async function storeFile(
  db: Queryable,
  id: string,
  source: AsyncIterable<Uint8Array>,
): Promise<number> {
  const chunk = Buffer.allocUnsafe(chunkBytes);
  let size = 0;
  const flush = (): Promise<unknown> =>
    db.query(sql`
      insert into belfry.import_chunks
      values (${id}, ${Math.ceil(size / chunkBytes) - 1}, ${chunk.subarray(0, size % chunkBytes || chunkBytes)})`);

  for await (const received of source) {
    checkFileSize(size + received.length);
    for (let offset = 0; offset < received.length;) {
      const part = received.subarray(offset, offset + chunkBytes - (size % chunkBytes));
      chunk.set(part, size % chunkBytes);
      offset += part.length;
      size += part.length;
      if (size % chunkBytes === 0) await flush();
    }
  }
  if (size % chunkBytes !== 0) await flush();
  return size;
}

export function openFile(db: Queryable, id: string, size: number): StoredFile {
  let latest: { position: number; bytes: Buffer } | undefined;

  async function chunkAt(position: number): Promise<Buffer> {
    if (latest?.position === position) return latest.bytes;
    const [row] = await db.query<{ bytes: Buffer }>(
      sql`select bytes from belfry.import_chunks where import_id = ${id} and position = ${position}`,
    );
    if (!row) throw conflict("This import has ended, and its file is no longer kept.");
    latest = { position, bytes: row.bytes };
    return row.bytes;
  }

  return {
    size,
    async *read(start, end) {
      const stop = Math.min(end, size);
      for (let at = start; at < stop;) {
        const chunk = await chunkAt(Math.floor(at / chunkBytes));
        const piece = chunk.subarray(at % chunkBytes, (at % chunkBytes) + Math.min(pieceBytes, stop - at));
        at += piece.length;
        yield piece;
        await setImmediate();
      }
    },
  };
}
