// All that a viewer is shown passes through here. An operation that is not named below has its answer masked, and a
// download that is not listed is refused.
import { isDeepStrictEqual } from "node:util";
import { listCampaigns } from "#server/sending/campaigns/manage/list.ts";
import { type BelfryError, forbidden, invalidField, unlessThrows } from "#server/platform/base/errors.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import type { ActorCtx, Screen } from "#server/workspace/access/operation.ts";
import type { Actor } from "#server/workspace/access/permissions.ts";
import type { Route } from "#server/workspace/requests/route.ts";
import { sql } from "#server/platform/db/sql.ts";
import { consoleRowsOf } from "../endpoints/table.ts";
import { getProvider, listProviders, listProviderTypes } from "#server/providers/setup/providers.ts";
import {
  getSandboxMessage,
  listSandboxHeadlines,
  listSandboxMessages,
} from "#server/providers/setup/sandbox.ts";
import { exportPerson } from "#server/insight/privacy/export-person.ts";
import { findRecipientIds, publicRecipientId } from "#server/audience/people/identity.ts";
import { conditionsOf, type Filter, filterSchema } from "#server/audience/segments/filter.ts";
import { previewSegment } from "#server/audience/segments/members.ts";
import { addressIdsIn, maskPeople } from "./mask.ts";
import { viewerDownloads } from "#server/workspace/access/viewers.ts";
import { subjects } from "../routes.ts";

function operationsIn(...names: (keyof typeof subjects)[]): object[] {
  return names.flatMap((name) => consoleRowsOf(subjects[name])).map(({ operation }) => operation);
}

/** What the team itself wrote and set up. The addresses in these are its own. */
const shownWhole = new Set([
  ...operationsIn("keys", "settings", "team", "templates"),
  getProvider,
  listProviders,
  listProviderTypes,
]);

/** These would be empty without people's data, or quote it in sentences, where no mask can find it. */
const withheld = new Set([
  ...operationsIn("imports", "inbox", "support"),
  exportPerson,
  getSandboxMessage,
  listSandboxHeadlines,
  listSandboxMessages,
]);

function refusal(what: string): BelfryError {
  return forbidden(
    `A viewer sees figures and masked addresses, and cannot ${what}. Ask an owner for another role.`,
  );
}

export function unmasked({ masked: _masked, ...actor }: Actor): Actor {
  return actor;
}

/** The actor for an endpoint that writes its own response, which cannot be masked. */
export function screenDownload(actor: Actor, { path }: Route): Actor {
  if (!viewerDownloads.includes(path)) throw refusal("export people or their messages");
  return unmasked(actor);
}

async function usesSavedConditions({ db }: ActorCtx, given: unknown): Promise<boolean> {
  const filter = filterSchema.safeParse(given).data;
  const segments = await db.query<{ filter: Filter }>(sql`select filter from belfry.segments`);
  const saved = segments.flatMap((segment) => conditionsOf(segment.filter));
  return !filter || conditionsOf(filter).every((one) => saved.some((known) => isDeepStrictEqual(known, one)));
}

const messageId = /^\s*(?:(?:dlv|ntf)_\w+|[\da-f]{32})?\s*$/;

/** Whoever can ask "does it start with a?" can spell out what a mask hides. */
async function refuseProbes(ctx: ActorCtx, operation: object, input: Record<string, unknown>): Promise<void> {
  if (typeof input.q === "string" && !messageId.test(input.q) && operation !== listCampaigns)
    throw refusal("search for people");
  if (operation === previewSegment && !(await usesSavedConditions(ctx, input.filter)))
    throw refusal("count people by conditions that no saved segment shows them");
}

/** A cursor holds the value that its list is sorted by, which may be a name or an address. */
function sealCursor(ctx: ActorCtx, cursor: string): string {
  return ctx.secrets.seal({ cursor }).toString("base64url");
}

function openCursor(ctx: ActorCtx, sealed: string): string {
  const opened = unlessThrows(() => ctx.secrets.open(Buffer.from(sealed, "base64url")));
  if (isRecord(opened) && typeof opened.cursor === "string") return opened.cursor;
  throw invalidField("cursor", "Pass the `nextCursor` of the previous page, unchanged.");
}

async function maskAnswer(ctx: ActorCtx, answer: unknown): Promise<unknown> {
  const ids = [...new Set(addressIdsIn(answer))];
  const rows = await findRecipientIds(ctx.db, ids);
  const ownIds = ids.flatMap((given, index) => {
    const id = rows[index];
    return id === undefined ? [] : [[given, publicRecipientId({ id, externalId: null })] as const];
  });
  const masked = maskPeople(answer, new Map(ownIds));
  if (!isRecord(answer) || typeof answer.nextCursor !== "string") return masked;
  return { ...(masked as object), nextCursor: sealCursor(ctx, answer.nextCursor) };
}

export const screenForViewer: Screen = async (viewer, operation, given) => {
  const ctx = { ...viewer, actor: unmasked(viewer.actor) };
  const input = isRecord(given) ? given : {};
  if (withheld.has(operation)) throw refusal("read people's data or messages");
  if (shownWhole.has(operation)) {
    if (input.to) throw refusal("preview a message as a real person");
    return operation(ctx, given);
  }
  await refuseProbes(ctx, operation, input);
  const opened =
    typeof input.cursor === "string" ? { ...input, cursor: openCursor(ctx, input.cursor) } : given;
  return maskAnswer(ctx, await operation(ctx, opened));
};
