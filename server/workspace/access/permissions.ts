import type { Lane } from "#server/channels/registry.ts";

export const permissions = [
  "read",
  "notifications:send",
  "deliveries:act",
  "recipients:write",
  "templates:write",
  "templates:develop",
  "campaigns:write",
  "providers:write",
  "operations:write",
  "keys:write",
  "settings:write",
  "audit:read",
  "metrics:read",
  "team:write",
] as const;
export type Permission = (typeof permissions)[number];

export const roles = ["owner", "developer", "marketer", "support", "viewer"] as const;
export type Role = (typeof roles)[number];

export const rolePermissions: Record<Role, readonly Permission[]> = {
  owner: permissions,
  developer: permissions.filter((permission) => permission !== "team:write"),
  marketer: ["read", "recipients:write", "templates:write", "campaigns:write"],
  support: ["read", "recipients:write", "deliveries:act"],
  viewer: ["read"],
};

export interface KeyUse {
  id: number;
  mark: string;
}

/** Who is calling an operation, and through what. */
export interface Actor {
  via: "console" | "api" | "cli" | "public";
  /** A person's email address or a key's name, for histories. */
  name: string;
  /** The signed-in person, in the console. */
  userId?: number;
  /** The member who made the key, or the key that made it. */
  keyOwnerId?: number;
  /** The key that it came with, and a mark that tells which of the key's tokens. */
  key?: KeyUse;
  permissions: readonly Permission[];
  /** A viewer, who may read only what `server/api/viewers/screen.ts` lets through. */
  masked?: true;
  /** The only lanes in which it may send. Left out, any. */
  lanes?: readonly Lane[];
}

export const nobody: Actor = { via: "public", name: "nobody", permissions: [] };

/** Whoever runs the CLI holds the database's password, and so may do everything. */
export const operator: Actor = { via: "cli", name: "command line", permissions };
