import { z } from "zod";
import { record } from "../access/audit-log.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import { conflict, forbidden } from "#server/platform/base/errors.ts";
import { type ActorCtx, operation } from "../access/operation.ts";
import { operator } from "../access/permissions.ts";
import { noInput, noOutput } from "#server/platform/text/schemas.ts";
import { sql } from "#server/platform/db/sql.ts";
import { parseInput } from "#server/platform/base/validation.ts";
import { lockTeam } from "./members.ts";
import { hashPassword } from "./passwords.ts";
import { nameSchema, passwordSchema, userEmailSchema } from "./schemas.ts";

const purpose = "first-owner";

async function hasOwner(ctx: Ctx): Promise<boolean> {
  return (await ctx.prisma.user.count({ where: { role: "owner" } })) > 0;
}

async function installationId(ctx: Ctx): Promise<string> {
  return (await ctx.prisma.installation.findFirstOrThrow()).id;
}

/** Returns false if someone else got there first. */
async function insertFirstOwner(
  ctx: ActorCtx,
  email: string,
  name: string,
  password: string,
): Promise<boolean> {
  const passwordHash = await hashPassword(password);
  return ctx.db.transaction(async (tx) => {
    await lockTeam(tx);
    const made = await tx.query(sql`
      insert into belfry.users (email, name, role, password_hash, created_at)
      select ${email}, ${name}, 'owner', ${passwordHash}, ${ctx.clock.now()}
      where not exists (select from belfry.users where role = 'owner')
      returning id`);
    if (made.length === 0) return false;
    await record(ctx, tx, { action: "team.first_owner_made", subject: email });
    return true;
  });
}

/**
 * Creates the configured owner, or returns the link that creates one. The link is signed rather than stored,
 * so every process prints the same one; it stops working once there is an owner.
 */
export async function prepareFirstOwner(ctx: Ctx): Promise<string | undefined> {
  if (await hasOwner(ctx)) return undefined;
  if (!ctx.config.admin) {
    return `${ctx.config.url}/setup?token=${ctx.secrets.sign(purpose, await installationId(ctx))}`;
  }
  const { BELFRY_ADMIN_EMAIL: email, BELFRY_ADMIN_PASSWORD: password } = parseInput(
    z.object({ BELFRY_ADMIN_EMAIL: userEmailSchema, BELFRY_ADMIN_PASSWORD: passwordSchema }),
    { BELFRY_ADMIN_EMAIL: ctx.config.admin.email, BELFRY_ADMIN_PASSWORD: ctx.config.admin.password },
  );
  await insertFirstOwner({ ...ctx, actor: operator }, email, email.slice(0, email.indexOf("@")), password);
  return undefined;
}

export const getSetupState = operation({
  permission: "public",
  input: noInput,
  output: z.object({ hasOwner: z.boolean(), singleSignOn: z.boolean() }),
  run: async (ctx) => ({ hasOwner: await hasOwner(ctx), singleSignOn: ctx.config.oidc !== undefined }),
});

export const createFirstOwner = operation({
  permission: "public",
  input: z.strictObject({
    token: z.string(),
    name: nameSchema,
    email: userEmailSchema,
    password: passwordSchema,
  }),
  output: noOutput,
  audit: { none: "`insertFirstOwner` records it, also for an owner from the environment." },
  async run(ctx, { token, name, email, password }) {
    if (!ctx.secrets.verify(purpose, await installationId(ctx), token)) {
      throw forbidden("This set-up link is not valid. Open the one that Belfry printed.");
    }
    if (!(await insertFirstOwner(ctx, email, name, password)))
      throw conflict("This set-up link has been used already. Sign in instead.");
  },
});
