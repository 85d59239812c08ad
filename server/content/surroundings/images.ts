import { createHash } from "node:crypto";
import { LRUCache } from "lru-cache";
import { z } from "zod";
import { type Ctx, perContext } from "#server/platform/runtime/context.ts";
import { BelfryError, invalidField } from "#server/platform/base/errors.ts";
import { operation } from "#server/workspace/access/operation.ts";

export const imagePath = "/images";
const maxImageBytes = 2_000_000;

/** By their first bytes. SVG is left out: it can hold scripts, and most mail clients do not show it. */
const signatures = {
  png: /^89504e470d0a1a0a/,
  jpeg: /^ffd8ff/,
  gif: /^474946383[79]61/,
  webp: /^52494646.{8}57454250/,
};

export const uploadImage = operation({
  permission: "templates:write",
  input: z.strictObject({ base64: z.base64() }),
  output: z.object({ url: z.string() }),
  audit: { action: "image.uploaded", subject: (_input, image) => image?.url },
  async run(ctx, { base64 }) {
    const bytes = Buffer.from(base64, "base64");
    const tooLarge = `An image can be up to ${maxImageBytes / 1e6} MB. Make it smaller first.`;
    if (bytes.length > maxImageBytes) throw new BelfryError("too_large", tooLarge);
    const start = bytes.toString("hex", 0, 12);
    const [format] = Object.entries(signatures).find(([, signature]) => signature.test(start)) ?? [];
    if (!format) throw invalidField("base64", "Use a PNG, JPEG, GIF or WebP image.");

    const name = `${createHash("sha256").update(bytes).digest("hex").slice(0, 32)}.${format}`;
    await ctx.prisma.image.createMany({
      data: { name, bytes, createdAt: ctx.clock.now() },
      skipDuplicates: true,
    });
    return { url: `${ctx.config.url}${imagePath}/${name}` };
  },
});

/** A campaign makes everyone ask for the same few images at once. */
const cachedImages = perContext(
  (ctx) =>
    new LRUCache<string, Uint8Array<ArrayBuffer>>({
      maxSize: 10 * maxImageBytes,
      sizeCalculation: (bytes) => bytes.length,
      ignoreFetchAbort: true,
      fetchMethod: async (name) => (await ctx.prisma.image.findUnique({ where: { name } }))?.bytes,
    }),
);

export async function serveImage(ctx: Ctx, name: string): Promise<Response> {
  const format = /^[\da-f]{32}\.(\w+)$/.exec(name)?.[1];
  const bytes = format && (await cachedImages(ctx).fetch(name));
  if (!bytes) return new Response("There is no such image.", { status: 404 });
  return new Response(bytes, {
    headers: {
      "Content-Type": `image/${format}`,
      "Cache-Control": "public, max-age=31536000, immutable",
      "X-Content-Type-Options": "nosniff",
      "Cross-Origin-Resource-Policy": "cross-origin",
    },
  });
}
