import { Readable } from "node:stream";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { listRecipients } from "../recipients/search.ts";
import { getImport, type Import, type Upload, uploadImport } from "./imports.ts";
import { runImport } from "./run.ts";

export function upload(ctx: ActorCtx, file: string | Uint8Array, options: Upload = {}): Promise<Import> {
  return uploadImport(ctx, options, Readable.from([Buffer.from(file)]));
}

/** Uploads a file and imports it to its end. */
export async function importFile(
  ctx: ActorCtx,
  file: string | Uint8Array,
  options?: Upload,
): Promise<Import> {
  const { id } = await upload(ctx, file, options);
  await runImport(ctx, { id }, new AbortController().signal);
  return getImport(ctx, { id });
}

/** Everyone, or all of a list's members, oldest first. */
export async function people(
  ctx: ActorCtx,
  list?: string,
): Promise<Awaited<ReturnType<typeof listRecipients>>["data"]> {
  return (await listRecipients(ctx, { list, state: "any", limit: 1000 })).data.toReversed();
}
