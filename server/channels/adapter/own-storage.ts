import type { Ctx } from "#server/platform/runtime/context.ts";
import type { AnyContent } from "../messages/channel.ts";
import type { Connection, Message, Outcome } from "./adapter.ts";

/** A connection to a table of our own. `store` must ignore a delivery it already has, so a retry is safe. */
export function storingConnection<Content = AnyContent>(
  ctx: Ctx,
  store: (messages: Message<Content>[]) => Promise<unknown>,
): Connection<Content> {
  return {
    resize: () => 2,
    async send(messages) {
      const outcome = await store(messages).then(
        (): Outcome => ({ kind: "accepted" }),
        (err: unknown): Outcome => {
          ctx.log.warn({ err }, "Messages could not be stored");
          return { kind: "transient", detail: "Belfry's database did not store the message." };
        },
      );
      return { outcomes: messages.map(() => outcome) };
    },
    close: () => Promise.resolve(),
  };
}
