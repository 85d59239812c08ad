import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { invite, listInvitations, revokeInvitation } from "#server/sending/team-mail/invitations.ts";
import {
  changeRole,
  clearTwoFactor,
  exportMembers,
  listMembers,
  removeMember,
} from "#server/workspace/team/members.ts";
import { createResetLink } from "#server/sending/team-mail/password-reset.ts";

export const teamRoutes: Route[] = [
  route("GET", "/team/members", listMembers, "List team members"),
  csvRoute("/team/members.csv", exportMembers, "Export team members"),
  route("PATCH", "/team/members/:email", changeRole, "Change a role"),
  route("DELETE", "/team/members/:email", removeMember, "Remove a team member"),
  route("POST", "/team/members/:email/reset-link", createResetLink, "Create a password reset link", {
    status: 201,
  }),
  route("DELETE", "/team/members/:email/two-factor", clearTwoFactor, "Clear two-factor sign-in"),
  route("GET", "/team/invitations", listInvitations, "List invitations"),
  route("POST", "/team/invitations", invite, "Invite a team member", { status: 201 }),
  route("DELETE", "/team/invitations/:email", revokeInvitation, "Revoke an invitation"),
];
