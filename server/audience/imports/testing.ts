import { Readable } from "node:stream";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { listRecipients } from "../recipients/search.ts";
import { getImport, type Import, type Upload, uploadImport } from "./imports.ts";
import { runImport } from "./run.ts";
import { previewImport } from "./preview.ts";

export function upload(ctx: ActorCtx, file: string | Uint8Array, options: Upload = {}): Promise<Import> {
  return uploadImport(ctx, options, Readable.from([Buffer.from(file)]));
}

/** Runs an import that has been started to its end. */
export async function finish(ctx: ActorCtx, { id }: { id: string }): Promise<Import> {
  await runImport(ctx, { id }, new AbortController().signal);
  return getImport(ctx, { id });
}

export const importFile: typeof upload = async (ctx, file, options) =>
  finish(ctx, await upload(ctx, file, options));

/** Everyone, or all of a list's members, oldest first. */
export async function people(
  ctx: ActorCtx,
  list?: string,
): Promise<Awaited<ReturnType<typeof listRecipients>>["data"]> {
  return (await listRecipients(ctx, { list, state: "any", limit: 1000 })).data.toReversed();
}

/** Uploads a file as a draft, and previews it. */
export async function previewOf(
  ctx: ActorCtx,
  file: string,
  options?: Upload,
): ReturnType<typeof previewImport> {
  return previewImport(ctx, { id: (await upload(ctx, file, { ...options, draft: true })).id });
}
