import { z } from "zod";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { dayMs } from "#server/platform/time/durations.ts";
import { BelfryError, invalidField, notFound } from "#server/platform/base/errors.ts";
import type { Invitation } from "#server/platform/generated/client.ts";
import { operation } from "#server/workspace/access/operation.ts";
import { revisionOf } from "#server/workspace/access/revision.ts";
import { pageFields, pageOf, toPage } from "#server/platform/db/pagination.ts";
import { type Role, roles } from "#server/workspace/access/permissions.ts";
import { answerOf, noOutput, timestampSchema } from "#server/platform/text/schemas.ts";
import { type Queryable, type Sql, sql } from "#server/platform/db/sql.ts";
import { mailLink } from "./mail.ts";
import { oneMember } from "#server/workspace/team/members.ts";
import { hashPassword } from "#server/workspace/team/passwords.ts";
import { memberBehind, requireAtLeast } from "#server/workspace/team/powers.ts";
import { linkTokenSchema, nameSchema, passwordSchema, roleSchema } from "#server/workspace/team/schemas.ts";
import { hashToken, randomToken } from "#server/workspace/access/tokens.ts";

const validDays = 7;

const invitationSchema = z.object({
  email: z.string(),
  role: z.enum(roles),
  invitedBy: z.string(),
  expiresAt: timestampSchema,
});

const present = (row: Invitation): z.output<typeof invitationSchema> => answerOf(invitationSchema, row);

/** Inviting someone again replaces their link. */
export const invite = operation({
  permission: "team:write",
  input: oneMember.extend({ role: roleSchema }),
  output: invitationSchema.extend({
    link: z.string().describe("Shown only this once."),
    mailed: z.boolean().describe("If false, pass the link on yourself."),
    mailFailure: z.string().nullable().describe("Why it was not mailed."),
  }),
  audit: {
    action: "team.invited",
    subject: ({ email }) => email,
    details: (_input, { role, mailed }) => ({ role, mailed }),
  },
  async run(ctx, { email, role }) {
    requireAtLeast(ctx.actor, role);
    if (await ctx.prisma.user.findUnique({ where: { email } })) {
      throw invalidField("email", "They are on the team already.");
    }
    const token = randomToken();
    const update = {
      role,
      tokenHash: hashToken(token),
      invitedBy: ctx.actor.name,
      issuerId: memberBehind(ctx.actor),
      expiresAt: new Date(ctx.clock.now().getTime() + validDays * dayMs),
    };
    const invitation = await ctx.prisma.invitation.upsert({
      where: { email },
      create: { email, ...update },
      update,
    });
    const link = `${ctx.config.url}/join?token=${token}`;
    const failure = await mailLink(ctx, {
      to: email,
      role,
      subject: "You are invited to Belfry",
      opening: `You are invited to join the team at ${new URL(ctx.config.url).host}, with the role "${role}".`,
      link,
      closing: `The link works once, for ${validDays} days.`,
    });
    return { ...present(invitation), link, mailed: !failure, mailFailure: failure ?? null };
  },
});

export const listInvitations = operation({
  permission: "team:write",
  input: z.strictObject(pageFields(z.int32())),
  output: pageOf(invitationSchema),
  async run(ctx, { limit, cursor }) {
    const rows = await ctx.prisma.invitation.findMany({
      where: { id: { gt: cursor ?? undefined } },
      orderBy: { id: "asc" },
      take: limit + 1,
    });
    return toPage(rows, limit, present, (row) => row.id);
  },
});

export const revokeInvitation = operation({
  permission: "team:write",
  input: oneMember,
  output: noOutput,
  audit: { action: "team.invitation_revoked", subject: ({ email }) => email },
  revision: revisionOf({
    what: "this invitation",
    fields: () => ["role", "expiresAt"],
    async lock(tx, { email }: { email: string }) {
      const [stored] = await tx.query<Invitation>(
        sql`select * from belfry.invitations where email = ${email} for update`,
      );
      return stored && present(stored);
    },
  }),
  async run(ctx, { email }) {
    const revoked = await ctx.db.transaction((tx) =>
      tx.query(sql`delete from belfry.invitations where email = ${email} returning 1`),
    );
    if (revoked.length === 0) throw notFound("invitation for", email);
  },
});

const spent = (): BelfryError =>
  new BelfryError("not_found", "This invitation has expired or been used. Ask an owner for a new one.");

async function requireInvitation(ctx: Ctx, token: string): Promise<Invitation> {
  const invitation = await ctx.prisma.invitation.findUnique({ where: { tokenHash: hashToken(token) } });
  if (!invitation || invitation.expiresAt <= ctx.clock.now()) throw spent();
  return invitation;
}

export const readInvitation = operation({
  permission: "public",
  input: z.strictObject({ token: linkTokenSchema }),
  output: invitationSchema,
  run: async (ctx, { token }) => present(await requireInvitation(ctx, token)),
});

/** Turns the live invitation that `which` finds into a member, and gives their role. */
export async function redeem(
  ctx: Ctx,
  db: Queryable,
  which: Sql,
  { name, passwordHash }: { name: string; passwordHash: string | null },
): Promise<{ email: string; role: Role } | undefined> {
  const now = ctx.clock.now();
  const [member] = await db.query<{ email: string; role: Role }>(sql`
    with redeemed as (
      delete from belfry.invitations where ${which} and expires_at > ${now} returning email, role
    ), forgiven as (
      delete from belfry.removed_members where email in (select email from redeemed)
    )
    insert into belfry.users (email, name, role, password_hash, created_at)
    select email, ${name}, role, ${passwordHash}, ${now} from redeemed
    on conflict (email) do nothing returning email, role`);
  return member;
}

export const acceptInvitation = operation({
  permission: "public",
  input: z.strictObject({ token: linkTokenSchema, name: nameSchema, password: passwordSchema }),
  output: invitationSchema.pick({ email: true, role: true }),
  audit: {
    action: "team.joined",
    subject: (_input, member) => member?.email,
    details: (_input, { role }) => ({ role }),
  },
  async run(ctx, { token, name, password }) {
    // Hashing is slow on purpose, so it is not done for strangers.
    const { tokenHash } = await requireInvitation(ctx, token);
    const passwordHash = await hashPassword(password);
    const member = await redeem(ctx, ctx.db, sql`token_hash = ${tokenHash}`, { name, passwordHash });
    if (!member) throw spent();
    return member;
  },
});
