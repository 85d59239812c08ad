import type { Context } from "liquidjs";

export interface FilterThis {
  context: Context;
}

/** The function behind a filter. */
export type Handler = (this: FilterThis, value: unknown, ...args: unknown[]) => unknown;
