import { accessLevels } from "#server/workspace/keys/vocabulary.ts";
import { type Permission, permissions } from "#server/workspace/access/permissions.ts";

export const scopeNames: Record<Permission, string> = {
  read: "Read everything",
  "notifications:send": "Send, save recipients, open inboxes",
  "deliveries:act": "Replay and resend",
  "recipients:write": "Change and delete recipients",
  "templates:write": "Edit templates",
  "templates:develop": "Develop templates",
  "campaigns:write": "Run campaigns",
  "providers:write": "Change providers",
  "operations:write": "Pause sending",
  "keys:write": "Manage API keys",
  "settings:write": "Change settings",
  "audit:read": "Read the audit log",
  "metrics:read": "Scrape metrics",
  "team:write": "Manage the team",
};

export function describeScopes(scopes: Permission[]): string {
  if (scopes.length === permissions.length) return "Full access";
  const [level] =
    Object.entries(accessLevels).find(
      ([, granted]) => granted.length === scopes.length && granted.every((scope) => scopes.includes(scope)),
    ) ?? [];
  if (level) return level;
  if (scopes.length > 3) return `${scopes.length} of ${permissions.length} scopes`;
  return scopes.map((scope) => scopeNames[scope]).join(", ");
}
