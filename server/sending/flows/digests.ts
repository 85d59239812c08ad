import { type NewIntent, writeIntents } from "#server/ledger/intents/write.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { Queryable } from "#server/platform/db/sql.ts";
import type { Send } from "./sends.ts";

type Data = Send["data"];

/** A notification that stands for several sends. */
export interface NewDigest extends Pick<
  Send,
  "version" | "recipientId" | "lane" | "channels" | "options" | "traceId" | "pinnedVersionId"
> {
  items: Pick<Send, "data" | "visible" | "expiresAt">[];
  /** When the first of them was due. */
  since: Date;
  cancelKey?: string | null;
  expiresAt?: Date | null;
  resendOf?: number;
}

function secretsOf({ data, visible }: NewDigest["items"][number]): Data {
  return Object.fromEntries(
    Object.entries(data).filter(([name, value]) => JSON.stringify(value) !== JSON.stringify(visible[name])),
  );
}

/**
 * Stores digests, each with a copy of its items, so that it can be shown again whatever becomes of the sends.
 * Its `data` is the last item's. Returns their ids, in order.
 */
export function storeDigests(ctx: Ctx, tx: Queryable, digests: NewDigest[]): Promise<number[]> {
  const intents = digests.map(({ version, items, ...digest }): NewIntent => {
    const visible = items.map((item) => item.visible);
    const secrets = items.map(secretsOf);
    const deadlines = items.map((item) => item.expiresAt?.getTime() ?? null);
    return {
      source: digest.resendOf ? "resend" : "digest",
      traceId: digest.traceId,
      lane: digest.lane,
      channels: digest.channels,
      template: {
        id: version.templateId,
        pinnedVersionId: digest.pinnedVersionId,
        lifetimeSeconds: version.expiresAfterSeconds,
      },
      to: { recipientId: digest.recipientId },
      data: visible.at(-1) ?? {},
      secrets: secrets.some((own) => Object.keys(own).length > 0) ? secrets : undefined,
      options: {
        ...digest.options,
        digest: {
          count: items.length,
          items: visible,
          since: digest.since.toISOString(),
          versionId: version.id,
          deadlines: deadlines.some(Boolean) ? deadlines : undefined,
        },
      },
      cancelKey: digest.cancelKey,
      resendOf: digest.resendOf,
      expiresAt: digest.expiresAt,
    };
  });
  return writeIntents(ctx, tx, intents, { fansOutItself: true });
}
