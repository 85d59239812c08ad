import { keyMay } from "#server/workspace/keys/authenticate.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { BelfryError } from "#server/platform/base/errors.ts";
import type { KeyUse } from "#server/workspace/access/permissions.ts";
import { readSignedToken, signedToken } from "#server/platform/runtime/signed-tokens.ts";
import { memberMay } from "#server/workspace/team/powers.ts";
import type { Reader } from "./items.ts";

const purpose = "inbox token";

/** What a browser's token says. */
export interface Grant extends Reader {
  expiresAt: number;
  /** The member of the team who is trying this inbox in the console. */
  triedBy?: string;
  /** The API key that made it. */
  key?: KeyUse;
}

export function signToken(ctx: Ctx, grant: Grant): string {
  return signedToken(ctx, purpose, Buffer.from(JSON.stringify(grant)).toString("base64url"));
}

export function readToken(ctx: Ctx, authorization: string | undefined): Grant {
  const [, token = ""] = /^bearer +([\w-]+\.[\w-]+)$/i.exec(authorization ?? "") ?? [];
  const claims = readSignedToken(ctx, purpose, token);
  if (!claims) {
    throw new BelfryError("unauthorized", "Send an inbox token as `Authorization: Bearer TOKEN`.");
  }
  const grant = JSON.parse(Buffer.from(claims, "base64url").toString()) as Grant;
  if (grant.expiresAt <= ctx.clock.now().getTime()) {
    throw new BelfryError("unauthorized", "This inbox token has expired. Ask your server for another.");
  }
  return grant;
}

/** A token works only for as long as the member or the key that made it could make another. */
export async function makerStands(ctx: Ctx, { triedBy, key }: Grant): Promise<boolean> {
  if (triedBy) return memberMay(ctx, { email: triedBy }, "notifications:send");
  return key === undefined || keyMay(ctx, key, "notifications:send");
}

export function makerGone(): BelfryError {
  return new BelfryError(
    "unauthorized",
    "Whoever made this inbox token has lost the right to. Ask your server for another.",
  );
}

export function holderGone(): BelfryError {
  return new BelfryError("unauthorized", "This inbox token's recipient has been deleted.");
}
