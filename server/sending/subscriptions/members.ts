import { z } from "zod";
import { invalidField, notFound } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "#server/workspace/access/operation.ts";
import { answerOf, keySchema, noOutput } from "#server/platform/text/schemas.ts";
import { type Queryable, sql } from "#server/platform/db/sql.ts";
import { sourceOf } from "#server/audience/consent/history.ts";
import { recipientAudit } from "#server/audience/people/audit.ts";
import { recipientIdSchema, requireRecipientId } from "#server/audience/people/identity.ts";
import { requireList } from "#server/audience/recipients/lists.ts";
import {
  type Membership,
  membershipSchema,
  type MembershipState,
  membershipStates,
  membershipStateSchema,
  moveMembers,
  readMemberships,
} from "#server/audience/recipients/memberships.ts";
import { admit, askToConfirm } from "./confirmation.ts";
import { isRecord } from "#server/platform/base/merge.ts";
import { Overtaken } from "#server/workspace/access/revision.ts";

const memberSchema = z.strictObject({ key: keySchema, id: recipientIdSchema });
type Member = z.output<typeof memberSchema>;

const changedSchema = membershipSchema.extend({
  notAsked: z
    .string()
    .optional()
    .describe("They are pending, and no confirmation was sent, for this reason."),
});

async function findMembership(db: Queryable, key: string, id: number): Promise<Membership | undefined> {
  const found = (await readMemberships(db, id)).find((list) => list.key === key);
  return found && answerOf(membershipSchema, found);
}

/** Without a `state`, they subscribe, or on a double opt-in list are asked to. */
function setMembership(
  ctx: ActorCtx,
  { key, id }: Member,
  state?: MembershipState,
): Promise<z.output<typeof changedSchema>> {
  return ctx.db.transaction(async (tx) => {
    const list = await requireList(tx, key);
    const recipientId = await requireRecipientId(tx, id);
    const to = state ?? (list.doubleOptIn ? "pending" : "subscribed");
    const from: MembershipState[] = state ? [...membershipStates] : ["pending", "unsubscribed"];
    await moveMembers(ctx, tx, { list, recipientIds: [recipientId], to, from, source: sourceOf(ctx.actor) });
    const membership = await findMembership(tx, key, recipientId);
    if (!membership) throw notFound("recipient", id);
    if (membership.state === "subscribed") await admit(tx, recipientId);
    if (membership.state === "pending") {
      const [person] = await tx.query<{ email: string | null }>(
        sql`select email from belfry.recipients where id = ${recipientId}`,
      );
      if (!person?.email) throw invalidField("id", "This recipient has no email address to confirm from.");
      const notAsked = await askToConfirm(ctx, tx, { listId: list.id, recipientId, email: person.email });
      if (notAsked) return { ...membership, notAsked };
    }
    return membership;
  });
}

export const putMember = operation({
  permission: "recipients:write",
  input: memberSchema.extend({ state: membershipStateSchema.optional() }),
  output: changedSchema,
  audit: recipientAudit("list_changed"),
  // A page that was opened before they left the list must not put them back on it.
  revision: {
    async check(_ctx, tx, { key, id }, seen) {
      const list = await requireList(tx, key);
      const [member] = await tx.query<{ state: MembershipState }>(sql`
        select state from belfry.list_members
        where list_id = ${list.id} and recipient_id = ${await requireRecipientId(tx, id)} for update`);
      if (member?.state === "unsubscribed" && !(isRecord(seen) && seen.state === "unsubscribed"))
        throw new Overtaken("They left this list after you opened the page, so they were not added.", member);
    },
  },
  run: (ctx, { state, ...member }) => setMembership(ctx, member, state),
});

/** They stay on the list as unsubscribed, so that no import adds them again. */
export const removeMember = operation({
  permission: "recipients:write",
  input: memberSchema,
  output: noOutput,
  audit: recipientAudit("list_changed"),
  async run(ctx, member) {
    await setMembership(ctx, member, "unsubscribed");
  },
});

export const getMember = operation({
  permission: "read",
  input: memberSchema,
  output: membershipSchema,
  async run(ctx, { key, id }) {
    const membership = await findMembership(ctx.db, key, await requireRecipientId(ctx.db, id));
    if (!membership) throw notFound(`member of "${key}" with the id`, id);
    return membership;
  },
});
