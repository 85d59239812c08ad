import type { Channel } from "#server/channels/registry.ts";
import type { Stream } from "#server/ledger/backlog/backlog.ts";
import { reviewHeld } from "#server/ledger/backlog/held.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { hasRows } from "#server/platform/runtime/chores.ts";
import type { Background } from "#server/platform/runtime/queue.ts";
import { findObstacle } from "./obstacle.ts";

async function isStopped(ctx: Ctx, { lane, step }: Stream<Channel>): Promise<boolean> {
  return (await findObstacle(ctx, { lane, channel: step, campaignId: null }, {})) !== undefined;
}

export const deliveryBackground: Background = {
  chores: {
    reviewHeld: {
      everyMs: 1000,
      due: hasRows("rule_changes"),
      run: (ctx) => reviewHeld(ctx, (stream) => isStopped(ctx, stream)),
    },
  },
};
