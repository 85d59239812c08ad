import type { z } from "zod";
import { type Audit, audited, type Unaudited } from "./audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError, forbidden } from "#server/platform/base/errors.ts";
import type { Actor, Permission } from "./permissions.ts";
import { type Revision, unlessOvertaken } from "./revision.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import type { Lane } from "#server/channels/registry.ts";

export interface ActorCtx extends Ctx {
  actor: Actor;
  /** From the request's `traceparent` header. */
  traceId?: string;
  parentSpanId?: string;
  /** From its `Idempotency-Key` header. */
  idempotencyKey?: string;
  /** The IP address that the request came from. */
  clientAddress?: string;
  /** What the console showed of the subject, for an operation that has a `revision`. */
  seen?: unknown;
  /** Without it, a masked actor can call nothing that needs a permission. */
  screen?: Screen;
}

/** Calls an operation for a masked actor, and gives what they may see of its answer. */
export type Screen = (ctx: ActorCtx, operation: Operation, input: unknown) => Promise<unknown>;

interface Definition<Input extends z.ZodType, Output extends z.ZodType> {
  /** "public" needs no sign-in: the operation then checks a signed token, or reveals nothing. */
  permission: Permission | "public";
  input: Input;
  /** The answer's shape, as plain JSON. */
  output: Output;
  /** Its entry in the audit log, or why it has none. A test lets only plain reads leave this out. */
  audit?: NoInfer<Audit<z.output<Input>, z.output<Output>>> | Unaudited;
  /** Keeps it from replacing what its caller never saw. A test lists the changes that need none. */
  revision?: NoInfer<Revision<z.output<Input>>>;
  run: (ctx: ActorCtx, input: z.output<Input>) => Promise<z.output<Output>>;
}

export interface Operation<Input extends z.ZodType = z.ZodType, Output extends z.ZodType = z.ZodType> {
  (ctx: ActorCtx, input: z.input<Input>): Promise<z.output<Output>>;
  permission: Permission | "public";
  input: Input;
  output: Output;
  audit: Pick<Audit, "action"> | Unaudited | undefined;
  checksRevision: boolean;
}

export function requirePermission(actor: Actor, permission: Permission): void {
  if (actor.permissions.includes(permission)) return;
  if (actor.via === "public")
    throw new BelfryError("unauthorized", "Sign in, or send an API key as `Authorization: Bearer KEY`.");
  if (actor.via === "console")
    throw forbidden("Your role does not allow this. Ask an owner for another role.");
  throw forbidden(`This needs the permission "${permission}". Give the key that scope, under API keys.`);
}

/** Why the actor may not send in this lane, if that is so. */
export function laneRefusal({ lanes }: Pick<Actor, "lanes">, lane: Lane): BelfryError | undefined {
  if (!lanes || lanes.includes(lane)) return undefined;
  return forbidden(`This key may not use the ${lane} lane, only ${lanes.join(" and ")}.`);
}

export function requireLane(actor: Actor, lane: Lane): void {
  const refusal = laneRefusal(actor, lane);
  if (refusal) throw refusal;
}

/** Makes the one function that tRPC, REST and the CLI all call. It checks the permission, the input and the revision, and keeps the audit log. */
export function operation<Input extends z.ZodType, Output extends z.ZodType>(
  definition: Definition<Input, Output>,
): Operation<Input, Output> {
  const { permission, input, output, audit, revision, run } = definition;
  const call = async (ctx: ActorCtx, given: z.input<Input>): Promise<z.output<Output>> => {
    if (permission !== "public") requirePermission(ctx.actor, permission);
    if (permission !== "public" && ctx.actor.masked) {
      if (!ctx.screen) throw forbidden("A viewer cannot see this.");
      return (await ctx.screen(ctx, made, given)) as z.output<Output>;
    }
    const parsed = parseInput(input, given);
    const change = (): Promise<z.output<Output>> =>
      revision ? unlessOvertaken(ctx, revision, parsed, run) : run(ctx, parsed);
    return audit && "action" in audit ? audited(ctx, audit, parsed, change) : change();
  };
  const traits = { permission, input, output, audit, checksRevision: revision !== undefined };
  const made: Operation<Input, Output> = Object.assign(call, traits);
  return made;
}
