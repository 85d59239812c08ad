// A subject lists each of its operations once, in a table from which the REST API and the console's router are made.
import type { AnyTRPCProcedure, TRPCMutationProcedure, TRPCQueryProcedure } from "@trpc/server";
import type { z } from "zod";
import { BelfryError } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import type { ActorCtx, Operation } from "#server/workspace/access/operation.ts";
import type { Method, Notes, RestContext, Route } from "#server/workspace/requests/route.ts";
import { procedureFor } from "./trpc.ts";

/** An operation that the console calls by its name in the table. */
interface ConsoleRow<Procedure = AnyTRPCProcedure> {
  procedure: Procedure;
  operation: Operation;
  writes: boolean;
  route: Route | undefined;
}

type Row = ConsoleRow | Route;
type Table = { [name: string]: Row | Table };

/** `summary` is a short, unique imperative: "Pause a campaign" has the id `pauseCampaign`. */
type Rest<Input extends z.ZodType> = [
  address: `${Method} /${string}`,
  summary: string,
  notes?: Notes<z.input<Input>, z.output<Input>> & Partial<Pick<Route, "input">>,
];

/** For the REST API alone. The input is the path's parameters, the query string and the JSON body, merged. */
export function route<Input extends z.ZodType>(
  operation: Operation<Input>,
  ...[address, summary, notes]: NoInfer<Rest<Input>>
): Route {
  const [method, path] = address.split(" ") as [Method, string];
  const { permission, input, output } = operation;
  return { method, path, summary, operation, permission, input, output, ...notes };
}

type Export = Pick<Operation, "permission" | "input"> & ((ctx: ActorCtx, input: never) => Promise<Response>);

/** A download. Its input is the path's parameters and the query string. */
export function csvRoute(operation: Export, path: string, summary: string): Route {
  const { permission, input } = operation;
  const handle = (c: RestContext): Promise<Response> =>
    operation(c.var.ctx, { ...c.req.query(), ...c.req.param() } as never);
  return { method: "GET", path, summary, handle, permission, input, output: "text/csv" };
}

type Types<Input, Output> = { input: Input; output: Output; meta: object };

/** A query of the console. With an address, it is a route as well. */
export function query<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  ...rest: Rest<Input> | []
): ConsoleRow<TRPCQueryProcedure<Types<z.input<Input>, z.output<Output>>>> {
  const served = rest.length === 0 ? undefined : route(operation, ...rest);
  return { procedure: procedureFor("query", operation), operation, writes: false, route: served };
}

/** Whether `get` finds something. A form asks this, because a browser logs every 404 as an error. */
export function exists<Input extends z.ZodType>(
  get: Operation<Input>,
): ConsoleRow<TRPCQueryProcedure<Types<z.input<Input>, boolean>>> {
  async function call(ctx: ActorCtx, input: z.input<Input>): Promise<boolean> {
    try {
      await get(ctx, input);
      return true;
    } catch (error) {
      if (error instanceof BelfryError && error.code === "not_found") return false;
      throw error;
    }
  }
  return { procedure: procedureFor("query", call), operation: get, writes: false, route: undefined };
}

/** The console sends what it showed of the subject beside the input, as `seen`. */
type Seen<Input> = Input extends object ? Input & { seen?: object } : Input;

/** A mutation of the console. With an address, it is a route as well. */
export function mutation<Input extends z.ZodType, Output extends z.ZodType>(
  operation: Operation<Input, Output>,
  ...rest: Rest<Input> | []
): ConsoleRow<TRPCMutationProcedure<Types<Seen<z.input<Input>>, z.output<Output>>>> {
  function call(ctx: ActorCtx, given: unknown): Promise<unknown> {
    if (!operation.checksRevision || !isRecord(given)) return operation(ctx, given as z.input<Input>);
    const { seen, ...input } = given;
    return operation({ ...ctx, seen }, input as z.input<Input>);
  }
  const served = rest.length === 0 ? undefined : route(operation, ...rest);
  return { procedure: procedureFor("mutation", call), operation, writes: true, route: served };
}

const isRoute = (part: Row | Table): part is Route => "method" in part;
const isForConsole = (part: Row | Table): part is ConsoleRow => "procedure" in part;

export function routesOf(part: Row | Table): Route[] {
  if (isRoute(part)) return [part];
  if (isForConsole(part)) return part.route ? [part.route] : [];
  return Object.values(part).flatMap(routesOf);
}

/** The console's rows, each with the path that calls it. */
export function consoleRowsOf(part: Row | Table, path: string[] = []): (ConsoleRow & { path: string })[] {
  if (isRoute(part)) return [];
  if (isForConsole(part)) return [{ ...part, path: path.join(".") }];
  return Object.entries(part).flatMap(([name, inner]) => consoleRowsOf(inner, [...path, name]));
}

type Procedures<Part> = Part extends { procedure: infer Procedure }
  ? Procedure
  : { [Name in keyof Part as Part[Name] extends { method: Method } ? never : Name]: Procedures<Part[Name]> };

/** The table as tRPC takes it. */
export function proceduresOf<Part extends Row | Table>(part: Part): Procedures<Part> {
  if (isForConsole(part)) return part.procedure as Procedures<Part>;
  const inner = Object.entries(part as Table).filter(([, one]) => !isRoute(one));
  return Object.fromEntries(inner.map(([name, one]) => [name, proceduresOf(one)])) as Procedures<Part>;
}
