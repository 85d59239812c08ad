import { z } from "zod";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { answerOf, documentedAs, timestampSchema } from "#server/platform/text/schemas.ts";
import { channelSchema } from "#server/channels/schemas.ts";
import type { Definition } from "../definition/definition.ts";
import { channelsOf } from "../definition/fields.ts";
import { readOnlyReason, type StoredTemplate } from "./store.ts";

/** A definition in an answer. It was checked on its way in. */
export const storedDefinitionSchema = documentedAs<Definition>("Definition");

export const summarySchema = z.object({
  key: z.string(),
  name: z.string(),
  category: z.string(),
  channels: z.array(channelSchema),
  locales: z.array(z.string()),
  /** The published version's number. */
  version: z.number().nullable(),
  hasDraft: z.boolean(),
  fromCode: z.boolean(),
  /** Why the caller may not change it. */
  readOnly: z.string().nullable(),
  archivedAt: timestampSchema.nullable(),
  updatedAt: timestampSchema,
  updatedBy: z.string(),
});

export const templateSchema = summarySchema.extend({
  published: storedDefinitionSchema.nullable(),
  draft: storedDefinitionSchema.nullable(),
  /** Send it back with a draft, so that you cannot save over someone else's work. */
  revision: z.number(),
  /** Names the last published edit. A push that is based on it may replace that edit. */
  stamp: z.string().nullable(),
});
export type Template = z.output<typeof templateSchema>;

/** It describes what a send would use, or the draft if nothing is published yet. */
export function summarise(ctx: ActorCtx, template: StoredTemplate): z.output<typeof summarySchema> {
  const definition = template.published ?? template.latest;
  return answerOf(summarySchema, {
    ...template,
    name: template.latest.name || template.key,
    category: definition.category,
    channels: channelsOf(definition),
    locales: Object.keys(definition.content),
    version: template.publishedNumber,
    hasDraft: template.draft !== null,

    readOnly: readOnlyReason(ctx, template),
  });
}

export function present(ctx: ActorCtx, template: StoredTemplate): Template {
  const { published, draft, revision } = template;
  const stamp = template.lastEdit?.stamp ?? null;
  return { ...summarise(ctx, template), published, draft, revision, stamp };
}
