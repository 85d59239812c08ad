import { type DeliveryKey, parseDeliveryId } from "#server/channels/messages/ids.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { memberMay } from "#server/workspace/team/powers.ts";

const purpose = "recipient link";

/** Whose link it is, and where it came from. */
export interface LinkHolder {
  recipientId: number;
  /** The message that carried it. */
  delivery?: DeliveryKey;
  origin?: LinkOrigin;
}

/** The origin decides whether a link opens every choice, or only those about marketing. */
export type LinkOrigin =
  | { kind: "message" }
  | { kind: "application" }
  | { kind: "member"; userId: number }
  | { kind: "request"; expiresAt: number; addressMark: string };

export interface Links {
  unsubscribe: string;
  preferences: string;
}

type OwnLinks = Links & { oneClick: string };

function signedLinks(ctx: Ctx, subject: string): OwnLinks {
  // The signature goes first: it may end in a dash, which phones leave out of a link.
  const token = `${ctx.secrets.sign(purpose, subject)}.${subject}`;
  const unsubscribe = `${ctx.config.url}/u/${token}`;
  return { unsubscribe, oneClick: unsubscribe, preferences: `${ctx.config.url}/p/${token}` };
}

/** A person's own links. They never expire, and hold no address. Those of recipient 0 do nothing. */
export function linksFor(
  ctx: Ctx,
  { recipientId, deliveryId, userId }: { recipientId: number; deliveryId?: string; userId?: number },
): OwnLinks {
  const origin = deliveryId ?? (userId && `member.${userId}`);
  return signedLinks(ctx, origin ? `${recipientId.toString(36)}.${origin}` : recipientId.toString(36));
}

/** Ties a link to the address that it was mailed to, and does not give that address away. */
function addressMarkOf(ctx: Ctx, email: string): string {
  return ctx.secrets.sign("requested link", email).slice(0, 8);
}

/** The link that is mailed to someone who asks for all their choices. */
export function requestedLink(ctx: Ctx, recipientId: number, email: string, expiresAt: number): string {
  const subject = [recipientId.toString(36), "request", addressMarkOf(ctx, email), expiresAt.toString(36)];
  return signedLinks(ctx, subject.join(".")).preferences;
}

function readOrigin([kind, first = "", second = ""]: string[]): LinkOrigin {
  if (kind === undefined) return { kind: "application" };
  if (kind === "member") return { kind, userId: Number(first) };
  if (kind === "request") return { kind, addressMark: first, expiresAt: Number.parseInt(second, 36) };
  return { kind: "message" };
}

export function readLinkToken(ctx: Ctx, token: string): LinkHolder | undefined {
  const [signature = "", ...subject] = token.split(".");
  if (!ctx.secrets.verify(purpose, subject.join("."), signature)) return undefined;
  const [recipient = "", ...rest] = subject;
  const recipientId = Number.parseInt(recipient, 36);
  if (recipientId === 0) return undefined;
  return { recipientId, delivery: parseDeliveryId(rest[0] ?? ""), origin: readOrigin(rest) };
}

/** Messages get forwarded, so a link in one proves too little to show or stop someone's receipts. */
export async function opensEveryChoice(
  ctx: Ctx,
  { origin }: LinkHolder,
  email: string | null,
): Promise<boolean> {
  if (origin?.kind === "member") return memberMay(ctx, { id: origin.userId }, "recipients:write");
  if (origin?.kind !== "request") return origin?.kind === "application";
  const isTheirs = email !== null && origin.addressMark === addressMarkOf(ctx, email);
  return isTheirs && ctx.clock.now().getTime() < origin.expiresAt;
}

/** Takes the signature out of each link that `linksFor` made for this delivery, however the text escapes it. */
export function defuseLinks(text: string, deliveryId: string): string {
  return text.replaceAll(new RegExp(String.raw`[\w-]{22}(?=\.[\da-z]+\.${deliveryId})`, "g"), "hidden");
}
