import { initTRPC, TRPCError } from "@trpc/server";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { toPublicError } from "#server/platform/db/outage.ts";
import { Overtaken } from "#server/workspace/access/revision.ts";

const t = initTRPC.context<ActorCtx>().create({
  isDev: false,
  errorFormatter({ shape, error }) {
    const cause = error.cause instanceof BelfryError ? error.cause : undefined;
    const data = {
      httpStatus: cause?.status ?? shape.data.httpStatus,
      code: cause?.code ?? "bad_request",
      details: cause?.details,
      current: cause instanceof Overtaken ? cause.current : undefined,
    };
    return { ...shape, data };
  },
});

export const { router } = t;

/** The operation parses its own input, so tRPC hands it over untouched. */
const procedure = t.procedure.input((input: unknown) => input);

type Call = (ctx: ActorCtx, input: never) => Promise<unknown>;

export function procedureFor<Made>(kind: "query" | "mutation", call: Call): Made {
  return procedure[kind](async ({ ctx, input }) => {
    try {
      return await call(ctx, input as never);
    } catch (error) {
      throw new TRPCError({ code: "BAD_REQUEST", cause: toPublicError(error, ctx.log) });
    }
  }) as Made;
}
