import { z } from "zod";
import { record } from "#server/workspace/access/audit-log.ts";
import type { OidcConfig } from "#server/platform/base/config.ts";
import type { User } from "#server/platform/generated/client.ts";
import { nobody } from "#server/workspace/access/permissions.ts";
import { sql } from "#server/platform/db/sql.ts";
import { redeem } from "#server/sending/team-mail/invitations.ts";
import { nameSchema, userEmailSchema } from "#server/workspace/team/schemas.ts";
import type { VisitorCtx } from "#server/workspace/team/sign-in.ts";
import type { Refusal } from "#server/workspace/team/vocabulary.ts";

const claimsSchema = z.object({
  sub: z.string(),
  email: userEmailSchema,
  // Amazon Cognito sends it as text.
  email_verified: z.literal([true, "true"]),
  name: nameSchema.optional().catch(undefined),
});

/** Makes a member of someone who is invited, or a viewer of someone in an allowed domain who was never removed. */
function join(ctx: VisitorCtx, { domains }: OidcConfig, email: string, name: string): Promise<void> {
  return ctx.db.transaction(async (tx) => {
    let member = await redeem(ctx, tx, sql`email = ${email}`, { name, passwordHash: null });
    if (!member && domains.includes(email.slice(email.lastIndexOf("@") + 1))) {
      [member] = await tx.query<NonNullable<typeof member>>(sql`
        insert into belfry.users (email, name, role, created_at)
        select ${email}, ${name}, 'viewer', ${ctx.clock.now()}
        where not exists (select from belfry.removed_members where email = ${email})
        on conflict (email) do nothing returning email, role`);
    }
    if (!member) return;
    const details = { role: member.role };
    await record({ ...ctx, actor: nobody }, tx, { action: "team.joined", subject: email, details });
  });
}

/** The member whom the identity provider vouches for. After the first time they are known by its id for them. */
export async function memberFor(ctx: VisitorCtx, oidc: OidcConfig, given: unknown): Promise<User | Refusal> {
  const claims = claimsSchema.safeParse(given).data;
  if (!claims) return "unverified";
  const { email, name = email.slice(0, email.lastIndexOf("@")) } = claims;
  const identity = { oidcIssuer: oidc.issuer, oidcSubject: claims.sub };
  const known = await ctx.prisma.user.findFirst({ where: identity });
  if (known) return known;

  await join(ctx, oidc, email, name);
  const user = await ctx.prisma.user.findUnique({ where: { email } });
  if (!user) return "uninvited";
  // An address may be handed to a new employee. The old one's role is not.
  if (user.oidcIssuer === oidc.issuer && user.oidcSubject !== claims.sub) return "other_account";
  return ctx.prisma.user.update({ where: { id: user.id }, data: identity });
}
