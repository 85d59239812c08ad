import { stringify } from "safe-stable-stringify";

export function isRecord(value: unknown): value is Record<string, unknown> {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}

/** JSON Merge Patch (RFC 7396): objects merge, `null` removes, and anything else replaces. */
export function mergePatch(stored: unknown, patch: unknown): unknown {
  if (!isRecord(patch)) return patch;
  const merged = new Map(isRecord(stored) ? Object.entries(stored) : []);
  for (const [key, value] of Object.entries(patch)) {
    if (value === null) merged.delete(key);
    else if (value !== undefined) merged.set(key, mergePatch(merged.get(key), value));
  }
  return Object.fromEntries(merged);
}

/** The members of `patch` that would change `stored`. */
export function withoutUnchanged(stored: unknown, patch: Record<string, unknown>): Record<string, unknown> {
  const changed = Object.entries(patch).flatMap(([key, value]): [string, unknown][] => {
    const old = isRecord(stored) ? stored[key] : undefined;
    if (!isRecord(value)) return stringify(value ?? null) === stringify(old ?? null) ? [] : [[key, value]];
    const inner = withoutUnchanged(old, value);
    return Object.keys(inner).length > 0 ? [[key, inner]] : [];
  });
  return Object.fromEntries(changed);
}
