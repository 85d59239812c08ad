import type { Audit } from "#server/workspace/access/audited.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { findTemplate } from "./store.ts";

/** What is sent, and not the draft. Sample data is left out: people paste real codes and real people into it. */
async function readState(ctx: Ctx, key: string): Promise<object | undefined> {
  const template = await findTemplate(ctx.db, key);
  if (!template) return undefined;
  const { publishedNumber: version, published, archivedAt, fromCode } = template;
  return { version, archived: archivedAt !== null, fromCode, ...published, sampleData: undefined };
}

export function templateAudit(happened: string): Audit<{ key: string }> {
  return { action: `template.${happened}`, subject: ({ key }) => key, state: readState };
}
