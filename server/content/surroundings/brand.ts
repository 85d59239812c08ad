import { z } from "zod";
import { invalidField } from "#server/platform/base/errors.ts";
import { mergePatch } from "#server/platform/base/merge.ts";
import { operation, requirePermission } from "#server/workspace/access/operation.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { noInput } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { checkSenders } from "../build/checks.ts";
import { type Brand, brandSchema } from "../definition/definition.ts";
import { changeSurroundings } from "./rebuild.ts";
import { lockAuthoring, readSurroundings } from "../templates/store.ts";

/** Each field is its new value; `null` or an empty text puts it back to its default. */
export const brandPatchSchema = z.partialRecord(brandSchema.keyof(), z.string().nullable().optional());

export function patchBrand(brand: Brand, patch: z.output<typeof brandPatchSchema>): Brand {
  const changes = Object.entries(patch).map(([name, value]) => [name, value?.trim() === "" ? null : value]);
  const patched = parseInput(brandSchema, mergePatch(brand, Object.fromEntries(changes)));
  const [problem] = checkSenders(patched);
  if (problem) throw invalidField(problem.field, problem.message);
  return patched;
}

export async function readBrand(db: Queryable): Promise<Brand> {
  return (await readSurroundings(db)).brand;
}

export const getBrand = operation({
  permission: "read",
  input: noInput,
  output: brandSchema,
  run: (ctx) => readBrand(ctx.db),
});

export const updateBrand = operation({
  permission: "templates:write",
  input: brandPatchSchema,
  output: brandSchema.extend({ republished: z.number() }),
  audit: { action: "brand.changed", state: (ctx) => readBrand(ctx.db) },
  revision: revisionOf({
    what: "the brand",
    fields: (patch: object) => Object.keys(patch),
    async lock(tx) {
      await lockAuthoring(tx);
      return readBrand(tx);
    },
  }),
  async run(ctx, patch) {
    const outcome = await changeSurroundings(ctx, "brand", (before) => {
      const brand = patchBrand(before.brand, patch);
      // These decide whether a password reset arrives, and who reads the answer to it.
      if (brand.from !== before.brand.from || brand.replyTo !== before.brand.replyTo) {
        requirePermission(ctx.actor, "templates:develop");
      }
      return {
        after: { ...before, brand },
        write: (tx) => tx.query(sql`update belfry.brand set settings = ${JSON.stringify(brand)}`),
      };
    });
    return { ...(await readBrand(ctx.db)), ...outcome };
  },
});
