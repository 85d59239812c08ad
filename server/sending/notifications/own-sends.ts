import type { z } from "zod";
import { parseInput } from "#server/platform/base/validation.ts";
import { only } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { acceptAll, type Origin, unlessRefused } from "./accept.ts";
import { type Accepted, notificationInput } from "./input.ts";

/** For Belfry's own sends, which need no permission. They are accepted all or none, and it answers for the first. */
export function acceptOwnSends(
  ctx: Ctx,
  given: z.input<typeof notificationInput>[],
  origin: Origin,
): Promise<Accepted> {
  const submissions = given.map((one) => ({ ...origin, input: parseInput(notificationInput, one) }));
  return ctx.db.transaction(async (tx) => {
    const { id, traceId } = only((await acceptAll(ctx, tx, submissions)).map(unlessRefused));
    return { id, traceId };
  });
}
