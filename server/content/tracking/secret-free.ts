import type { Ctx } from "#server/platform/runtime/context.ts";
import { type CompiledVersion, type Scope, splitSecrets } from "../definition/version.ts";
import { addressesIn } from "./rewrite.ts";

/** A message that takes longer than this to render again goes untracked. */
const cpuLimitMs = 150;

/**
 * A tracked link would carry a secret through our logs and tables. These are the addresses that the email has when
 * its secrets are masked, so no secret is in them, whatever a filter made of it.
 */
export function secretFreeAddresses(
  ctx: Ctx,
  version: CompiledVersion,
  locale: string,
  scope: Scope,
): Set<string> {
  const { secretVariables } = version;
  // The send has secrets that its template has ceased to name, so there is no telling which they are.
  if (secretVariables.length === 0) return new Set();
  const masked = (data: Scope["data"]): Scope["data"] => splitSecrets(data, secretVariables).visible;
  const digest = scope.digest && { count: scope.digest.count, items: scope.digest.items.map(masked) };
  const maskedScope = { ...scope, data: masked(scope.data), digest, cpuLimitMs };
  const rendering = version.render("email", locale, maskedScope);
  return "error" in rendering ? new Set() : addressesIn(ctx, rendering.content);
}
