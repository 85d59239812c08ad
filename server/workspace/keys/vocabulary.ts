// This file is pure, so the console may use it too.
import type { Permission } from "../access/permissions.ts";

/** Several times what one installation can accept, so that it stops only a runaway caller. */
export const defaultRatePerSecond = 50_000;

export const defaultOverlapSeconds = 86_400;

export const defaultScopes: Permission[] = ["notifications:send"];

const applicationScopes: Permission[] = ["read", "notifications:send", "recipients:write"];

/** The usual kinds of key, by their names in the console. */
export const accessLevels = {
  Sending: defaultScopes,
  Application: applicationScopes,
  Development: [...applicationScopes, "templates:write", "templates:develop"],
} satisfies Record<string, Permission[]>;
export type AccessLevel = keyof typeof accessLevels;
