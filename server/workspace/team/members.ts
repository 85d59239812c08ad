import { z } from "zod";
import type { Audit } from "../access/audit-log.ts";
import { conflict, notFound } from "#server/platform/base/errors.ts";
import { listExport } from "../access/list-export.ts";
import { type ActorCtx, operation } from "../access/operation.ts";
import { orders, pageOf } from "#server/platform/db/pagination.ts";
import { type Permission, type Role, rolePermissions, roles } from "../access/permissions.ts";
import { revisionOf } from "../access/revision.ts";
import { answerOf, noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { memberBehind, requireAtLeast } from "./powers.ts";
import { roleSchema, userEmailSchema } from "./schemas.ts";
import { withoutTwoFactor } from "./two-factor.ts";

const memberSchema = z.object({
  email: z.string(),
  name: z.string(),
  role: z.enum(roles),
  twoFactor: z.boolean(),
  singleSignOn: z.boolean(),
  keys: z.number().describe("The live API keys that they made."),
  lastSignInAt: timestampSchema.nullable(),
});
type Member = z.output<typeof memberSchema>;
type Row = Omit<Member, "lastSignInAt"> & { id: number; lastSignInAt: Date | null };

function findMembers(db: Queryable, condition: Sql): Promise<Row[]> {
  return db.query<Row>(sql`
    select id, email, name, role, totp_secret is not null as two_factor, oidc_subject is not null as single_sign_on,
      (select count(*) from belfry.api_keys where owner_id = u.id and revoked_at is null) as keys, last_sign_in_at
    from belfry.users u where ${condition}`);
}

const present = (row: Row): Member => answerOf(memberSchema, row);

/** Someone whom the actor may manage. */
export async function requireMember(ctx: ActorCtx, db: Queryable, email: string): Promise<Row> {
  const [member] = await findMembers(db, sql`email = ${email}`);
  if (!member) throw notFound("team member", email);
  requireAtLeast(ctx.actor, member.role);
  return member;
}

/** Changes to the team take turns, so that two owners cannot each remove the other. */
export async function lockTeam(tx: Queryable): Promise<void> {
  await tx.query(sql`lock table belfry.users in share row exclusive mode`);
}

export const oneMember = z.strictObject({ email: userEmailSchema });
const keepKeys = z
  .union([z.boolean(), z.stringbool()])
  .default(false)
  .describe("Their API keys become yours, less `team:write`, instead of losing what the person loses.");

export function memberAudit(happened: string): Audit<{ email: string }> {
  return {
    action: `team.${happened}`,
    subject: ({ email }) => email,
    async state(ctx, email) {
      const [member] = await findMembers(ctx.db, sql`email = ${email}`);
      return member && { role: member.role, twoFactor: member.twoFactor, keys: member.keys };
    },
  };
}

/** Leaves a member nothing that would let them do more than `role` can, or anything at all if they have none. */
async function withdraw(
  ctx: ActorCtx,
  tx: Queryable,
  member: Row,
  keep: boolean,
  role?: Role,
): Promise<void> {
  if (role === "owner") return;
  const [owner] = await findMembers(tx, sql`role = 'owner' and id <> ${member.id}`);
  if (!owner) throw conflict("Belfry needs an owner. Make someone else one first.");
  await tx.query(sql`delete from belfry.invitations where issuer_id = ${member.id}`);
  await tx.query(sql`delete from belfry.password_resets where issuer_id = ${member.id}`);

  const heir = memberBehind(ctx.actor) === member.id ? owner.id : memberBehind(ctx.actor);
  // A key's answers are never masked, so a viewer can have none.
  const ofRole: readonly Permission[] = role && role !== "viewer" ? rolePermissions[role] : [];
  const allowed = keep ? rolePermissions.developer : ofRole;
  await tx.query(sql`
    update belfry.api_keys set owner_id = ${keep ? heir : member.id},
      scopes = array(select scope from unnest(scopes) scope where scope = any(${allowed})),
      revoked_at = case when not scopes && ${allowed}::text[] then ${ctx.clock.now()}::timestamptz end
    where owner_id = ${member.id} and revoked_at is null`);
  // A key that someone else has rotated is no longer theirs, but they know its old token.
  await tx.query(sql`
    update belfry.api_tokens t set former_owner_id = ${keep ? heir : member.id},
      expires_at = case when k.scopes <@ ${allowed}::text[] then expires_at else least(expires_at, ${ctx.clock.now()}) end
    from belfry.api_keys k where k.id = t.key_id and t.former_owner_id = ${member.id}`);
}

const memberOrders = orders(
  (member: Row) => member.id,
  {
    createdAt: ({ id }) => id,
    name: ({ name }) => name,
    email: ({ email }) => email,
    role: ({ role }) => role,
    lastSignInAt: ({ lastSignInAt }) => lastSignInAt,
  },
  "createdAt",
);

export const listMembers = operation({
  permission: "read",
  input: z.strictObject(memberOrders.fields),
  output: pageOf(memberSchema),
  async run(ctx, wanted) {
    const page = memberOrders.page(await findMembers(ctx.db, sql`true`), wanted);
    return { ...page, data: page.data.map(present) };
  },
});

export const exportMembers = listExport("members", listMembers, [
  "name",
  "email",
  "role",
  "twoFactor",
  "singleSignOn",
  "keys",
  "lastSignInAt",
]);

async function lockMember(tx: Queryable, { email }: { email: string }): Promise<object | undefined> {
  await lockTeam(tx);
  const [member] = await findMembers(tx, sql`email = ${email}`);
  return member && { role: member.role, keys: member.keys };
}

export const changeRole = operation({
  permission: "team:write",
  input: oneMember.extend({ role: roleSchema, keepKeys }),
  output: memberSchema,
  audit: memberAudit("role_changed"),
  revision: revisionOf({ what: "this member", lock: lockMember, fields: () => ["role"] }),
  run: (ctx, { email, role, keepKeys: keep }) =>
    ctx.db.transaction(async (tx) => {
      requireAtLeast(ctx.actor, role);
      await lockTeam(tx);
      const member = await requireMember(ctx, tx, email);
      await withdraw(ctx, tx, member, keep, role);
      // A link made for a lesser role may have passed through lesser hands.
      await tx.query(sql`delete from belfry.password_resets where user_id = ${member.id}`);
      await tx.query(sql`update belfry.users set role = ${role} where id = ${member.id}`);
      return present(await requireMember(ctx, tx, email));
    }),
});

export const removeMember = operation({
  permission: "team:write",
  input: oneMember.extend({ keepKeys }),
  output: noOutput,
  audit: memberAudit("member_removed"),
  // Their keys go with them, so one that they have made since counts as a change.
  revision: revisionOf({ what: "this member", lock: lockMember }),
  run: (ctx, { email, keepKeys: keep }) =>
    ctx.db.transaction(async (tx) => {
      await lockTeam(tx);
      const member = await requireMember(ctx, tx, email);
      await withdraw(ctx, tx, member, keep);
      await tx.query(sql`delete from belfry.users where id = ${member.id}`);
      await tx.query(sql`insert into belfry.removed_members values (${email}) on conflict do nothing`);
    }),
});

/** For someone who has lost both their phone and their recovery codes. */
export const clearTwoFactor = operation({
  permission: "team:write",
  input: oneMember,
  output: noOutput,
  audit: memberAudit("two_factor_cleared"),
  async run(ctx, { email }) {
    const { id } = await requireMember(ctx, ctx.db, email);
    await ctx.prisma.user.update({ where: { id }, data: withoutTwoFactor });
  },
});
