import type { Ctx } from "./context.ts";

/** `text`, which must hold no dot, followed by a dot and its signature. */
export function signedToken(ctx: Ctx, purpose: string, text: string): string {
  return `${text}.${ctx.secrets.sign(purpose, text)}`;
}

/** The text of a token that was signed for this purpose. */
export function readSignedToken(ctx: Ctx, purpose: string, token: string): string | undefined {
  const [text = "", signature = ""] = token.split(".");
  return ctx.secrets.verify(purpose, text, signature) ? text : undefined;
}
