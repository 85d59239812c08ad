import { isDeepStrictEqual } from "node:util";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { type Revision, revisionOf } from "#server/workspace/access/revision.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { type Channel, channels } from "#server/channels/registry.ts";
import type { Definition } from "../definition/definition.ts";
import { findTemplate, type LocaleRevisions, lockAuthoring, type StoredTemplate } from "./store.ts";
import type { Audit } from "#server/workspace/access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";

/** Equal as JSON, in which a field that is undefined is not there. */
export function isSame(one: unknown, other: unknown): boolean {
  const [left, right] = JSON.parse(JSON.stringify([one, other])) as unknown[];
  return isDeepStrictEqual(left, right);
}

/** A `revision` of 0 asks for a new template, which is no revision to compare. */
export const templateRevision: Revision<{ key: string; revision?: number }> = {
  ...revisionOf({
    what: "this template",
    async lock(tx, { key }: { key: string }) {
      await lockAuthoring(tx);
      const template = await findTemplate(tx, key);
      if (!template) return undefined;
      const { revision, draft, published, updatedBy } = template;
      return { revision, draft, published, updatedBy };
    },
    fields: () => ["revision"],
    changedBy: ({ updatedBy }) => updatedBy,
  }),
  seenIn: ({ revision }) => (revision ? { revision } : undefined),
};

interface Edit {
  key: string;
  before: StoredTemplate | undefined;
  /** From now on. At least one of the two is there. */
  published: Definition | null;
  draft: Definition | null;
  /** Locales that someone has found to be up to date as they are. */
  reviewed?: string[];
}

/** What a translator works on, which the sender and the layout are no part of. */
function wordsOf(definition: Definition | null | undefined, locale: string, channel: Channel): object {
  return { ...definition?.content[locale]?.[channel], from: null, replyTo: null, layout: null };
}

/** Words that are back to the published ones are as old as those, so a discarded draft leaves no trace. */
function localeRevisionsOf(
  definition: Definition | null,
  { before, reviewed = [] }: Edit,
  revision: number,
): LocaleRevisions {
  const revisions: LocaleRevisions = {};
  for (const [locale, content] of Object.entries(definition?.content ?? {})) {
    const byChannel = (revisions[locale] ??= {});
    for (const channel of channels.filter((name) => content[name])) {
      const words = wordsOf(definition, locale, channel);
      const source = (["latest", "published"] as const).find((side) =>
        isSame(words, wordsOf(before?.[side], locale, channel)),
      );
      const kept = source && !reviewed.includes(locale);
      byChannel[channel] = kept ? before?.localeRevisions[source][locale]?.[channel] : revision;
    }
  }
  return revisions;
}

/** Creates or updates a template's row, and returns its id. Needs the authoring lock. */
export async function recordEdit(ctx: ActorCtx, tx: Queryable, edit: Edit): Promise<number> {
  const revision = (edit.before?.revision ?? 0) + 1;
  const now = ctx.clock.now();
  const localeRevisions: StoredTemplate["localeRevisions"] = {
    latest: localeRevisionsOf(edit.draft ?? edit.published, edit, revision),
    published: localeRevisionsOf(edit.published, edit, revision),
  };
  const { id } = await tx.one<{ id: number }>(sql`
    insert into belfry.templates (key, draft, revision, locale_revisions, created_at, updated_at, updated_by)
    values (${edit.key}, ${edit.draft && JSON.stringify(edit.draft)}, ${revision},
      ${JSON.stringify(localeRevisions)}, ${now}, ${now}, ${ctx.actor.name})
    on conflict (key) do update set draft = excluded.draft, revision = excluded.revision,
      locale_revisions = excluded.locale_revisions, updated_at = excluded.updated_at, updated_by = excluded.updated_by
    returning id`);
  return id;
}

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
