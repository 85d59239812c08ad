import type { Ctx } from "#server/platform/runtime/context.ts";
import { operator } from "#server/workspace/access/permissions.ts";
import { putTemplate } from "./publish.ts";
import { findTemplate } from "../templates/store.ts";

type Template = Parameters<typeof putTemplate>[1];

/** Makes a template that Belfry itself sends, when it is first needed. From then on it is the team's to edit. */
export async function ensureOwnTemplate(
  ctx: Ctx,
  { content, ...template }: Omit<Template, "content"> & { content: object },
): Promise<void> {
  if (await findTemplate(ctx.db, template.key)) return;
  await putTemplate(
    { ...ctx, actor: { ...operator, name: "Belfry" } },
    { ...template, content: content as Template["content"] },
  );
}
