import { Argument, Command } from "commander";
import type { ActorCtx } from "#server/workspace/access/operation.ts";
import { roles } from "#server/workspace/access/permissions.ts";
import { runCommand } from "../runtime/lifetime.ts";
import { openAsOperator } from "../runtime/open.ts";

function asOperator(step: (ctx: ActorCtx) => Promise<void>): Promise<never> {
  return runCommand(async (lifetime) => step(await openAsOperator(lifetime)));
}

const roleArgument = new Argument("<role>", roles.join(", "));
const keepKeys = ["--keep-keys", "leave the API keys that they made working"] as const;

export const teamCommand = new Command("team").description("manage who may use the console");

teamCommand
  .command("list")
  .description("list the members and their roles")
  .action(() =>
    asOperator(async (ctx) => {
      const { listMembers } = await import("#server/workspace/team/members.ts");
      const { data } = await listMembers(ctx, { limit: 1000 });
      for (const { role, email } of data) console.log(`${role.padEnd(10)} ${email}`);
    }),
  );

teamCommand
  .command("invite")
  .description("invite someone, and print their link")
  .argument("<email>")
  .addArgument(roleArgument)
  .action((email: string, role: string) =>
    asOperator(async (ctx) => {
      const { invite } = await import("#server/sending/team-mail/invitations.ts");
      const { link, mailed, mailFailure } = await invite(ctx, { email, role });
      if (mailFailure) console.error(`The link was not mailed. ${mailFailure}`);
      console.log(`${mailed ? "They were sent this link" : "Pass this link on to them"}: ${link}`);
    }),
  );

teamCommand
  .command("set-role")
  .description("change a member's role")
  .argument("<email>")
  .addArgument(roleArgument)
  .option(...keepKeys)
  .action((email: string, role: string, options: { keepKeys?: true }) =>
    asOperator(async (ctx) => {
      const { changeRole } = await import("#server/workspace/team/members.ts");
      const member = await changeRole(ctx, { email, role, ...options });
      console.log(`${member.email} now has the role "${member.role}".`);
    }),
  );

teamCommand
  .command("remove")
  .description("remove a member")
  .argument("<email>")
  .option(...keepKeys)
  .action((email: string, options: { keepKeys?: true }) =>
    asOperator(async (ctx) => {
      const { removeMember } = await import("#server/workspace/team/members.ts");
      await removeMember(ctx, { email, ...options });
      console.log(`${email} has been removed.`);
    }),
  );

teamCommand
  .command("reset-password")
  .description("print a link with which a member chooses a new password")
  .argument("<email>")
  .option("--two-factor", "also turn their two-factor sign-in off")
  .action((email: string, { twoFactor }: { twoFactor?: true }) =>
    asOperator(async (ctx) => {
      const { clearTwoFactor } = await import("#server/workspace/team/members.ts");
      const { createResetLink } = await import("#server/sending/team-mail/password-reset.ts");
      if (twoFactor) await clearTwoFactor(ctx, { email });
      console.log(`This link works once, for a day: ${(await createResetLink(ctx, { email })).link}`);
    }),
  );
