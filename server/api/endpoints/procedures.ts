import { initTRPC, TRPCError, type TRPCMutationProcedure, type TRPCQueryProcedure } from "@trpc/server";
import type { z } from "zod";
import { BelfryError } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import type { ActorCtx, Operation } from "#server/workspace/access/operation.ts";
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

interface Listed {
  path: string;
  operation: Operation;
  writes: boolean;
}

/** What is behind each procedure and router. tRPC has no public way to list them. */
const listings = new WeakMap<object, Listed[]>();

/** The operations in a router, each with the path that calls it. */
export function proceduresOf(made: object): Listed[] {
  return (
    listings.get(made) ??
    Object.entries(made).flatMap(([name, part]: [string, object]) =>
      proceduresOf(part).map((one) => ({ ...one, path: one.path ? `${name}.${one.path}` : name })),
    )
  );
}

export const router: typeof t.router = (parts) => {
  const made = t.router(parts);
  listings.set(made, proceduresOf(parts));
  return made;
};

type Types<Input, Output> = { input: Input; output: Output; meta: object };

/** The operation parses its own input, so tRPC hands it over untouched. */
const procedure = t.procedure.input((input: unknown) => input);

type Call = (ctx: ActorCtx, input: never) => Promise<unknown>;

function procedureFor<Made>(kind: "query" | "mutation", operation: object, call: Call): Made {
  const made = procedure[kind](async ({ ctx, input }) => {
    try {
      return await call(ctx, input as never);
    } catch (error) {
      throw new TRPCError({ code: "BAD_REQUEST", cause: toPublicError(error, ctx.log) });
    }
  });
  listings.set(made, [{ path: "", operation: operation as Operation, writes: kind === "mutation" }]);
  return made as Made;
}

export function query<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): TRPCQueryProcedure<Types<z.input<Input>, z.output<Output>>> {
  return procedureFor("query", operation, operation);
}

/** Whether `get` finds something. A form asks this, because a browser logs every 404 as an error. */
export function exists<Input extends z.ZodType>(
  get: Operation<Input>,
): TRPCQueryProcedure<Types<z.input<Input>, boolean>> {
  return procedureFor("query", get, async (ctx, input) => {
    try {
      await get(ctx, input);
      return true;
    } catch (error) {
      if (error instanceof BelfryError && error.code === "not_found") return false;
      throw error;
    }
  });
}

/** The console sends what it showed of the subject beside the input, as `seen`. */
type Seen<Input> = Input extends object ? Input & { seen?: object } : Input;

export function mutation<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): TRPCMutationProcedure<Types<Seen<z.input<Input>>, z.output<Output>>> {
  return procedureFor("mutation", operation, (ctx, given: unknown) => {
    if (!operation.checksRevision || !isRecord(given)) return operation(ctx, given as z.input<Input>);
    const { seen, ...input } = given;
    return operation({ ...ctx, seen }, input as z.input<Input>);
  });
}
