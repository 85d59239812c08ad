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

function listed(made: object, operation: object, writes: boolean): object {
  listings.set(made, [{ path: "", operation: operation as Operation, writes }]);
  return made;
}

type Types<Input extends z.ZodType, Output extends z.ZodType> = {
  input: z.input<Input>;
  output: z.output<Output>;
  meta: object;
};

/** The operation parses its own input, so tRPC hands it over untouched. */
const procedure = t.procedure.input((input: unknown) => input);

function resolver<Input>(operation: (ctx: ActorCtx, input: Input) => Promise<unknown>) {
  return async ({ ctx, input }: { ctx: ActorCtx; input: unknown }): Promise<unknown> => {
    try {
      return await operation(ctx, input as Input);
    } catch (error) {
      throw new TRPCError({ code: "BAD_REQUEST", cause: toPublicError(error, ctx.log) });
    }
  };
}

export function query<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): TRPCQueryProcedure<Types<Input, Output>> {
  return listed(procedure.query(resolver(operation)), operation, false) as TRPCQueryProcedure<
    Types<Input, Output>
  >;
}

/** Whether `get` finds something. A form asks this, because a browser logs every 404 as an error. */
export function exists<Input extends z.ZodType>(
  get: Operation<Input>,
): TRPCQueryProcedure<Types<Input, z.ZodBoolean>> {
  const finds = async (ctx: ActorCtx, input: z.input<Input>): Promise<boolean> => {
    try {
      await get(ctx, input);
      return true;
    } catch (error) {
      if (error instanceof BelfryError && error.code === "not_found") return false;
      throw error;
    }
  };
  return listed(procedure.query(resolver(finds)), get, false) as TRPCQueryProcedure<
    Types<Input, z.ZodBoolean>
  >;
}

/** The console sends what it showed of the subject beside the input, as `seen`. */
type Seen<Input> = Input extends object ? Input & { seen?: object } : Input;

type MutationOf<Input extends z.ZodType, Output extends z.ZodType> = TRPCMutationProcedure<{
  input: Seen<z.input<Input>>;
  output: z.output<Output>;
  meta: object;
}>;

export function mutation<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
): MutationOf<Input, Output> {
  const call = (ctx: ActorCtx, given: unknown): Promise<unknown> => {
    if (!operation.checksRevision || !isRecord(given)) return operation(ctx, given as z.input<Input>);
    const { seen, ...input } = given;
    return operation({ ...ctx, seen }, input as z.input<Input>);
  };
  return listed(procedure.mutation(resolver(call)), operation, true) as MutationOf<Input, Output>;
}
