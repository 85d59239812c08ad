import {
  acceptInvitation,
  invite,
  listInvitations,
  readInvitation,
  revokeInvitation,
} from "#server/sending/team-mail/invitations.ts";
import {
  createResetLink,
  readResetLink,
  requestReset,
  resetPassword,
} from "#server/sending/team-mail/password-reset.ts";
import { csvRoute, type Route, route } from "#server/workspace/requests/route.ts";
import { changeName, changePassword, getViewer } from "#server/workspace/team/account.ts";
import { createFirstOwner, getSetupState } from "#server/workspace/team/first-owner.ts";
import {
  changeRole,
  clearTwoFactor,
  exportMembers,
  listMembers,
  removeMember,
} from "#server/workspace/team/members.ts";
import {
  disableTwoFactor,
  enableTwoFactor,
  offerTwoFactor,
  renewRecoveryCodes,
} from "#server/workspace/team/two-factor.ts";
import { mutation, query, router } from "./procedures.ts";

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
  route("POST", "/team/invitations", invite, "Invite a team member", {
    status: 201,
    idempotency: "keyFirst",
  }),
  route("DELETE", "/team/invitations/:email", revokeInvitation, "Revoke an invitation"),
];

export const teamRouter = router({
  viewer: query(getViewer),
  changeName: mutation(changeName),
  changePassword: mutation(changePassword),
  setupState: query(getSetupState),
  createFirstOwner: mutation(createFirstOwner),
  members: router({
    list: query(listMembers),
    changeRole: mutation(changeRole),
    remove: mutation(removeMember),
    createResetLink: mutation(createResetLink),
    clearTwoFactor: mutation(clearTwoFactor),
  }),
  invitations: router({
    list: query(listInvitations),
    create: mutation(invite),
    revoke: mutation(revokeInvitation),
    read: query(readInvitation),
    accept: mutation(acceptInvitation),
  }),
  passwordReset: router({
    request: mutation(requestReset),
    read: query(readResetLink),
    complete: mutation(resetPassword),
  }),
  twoFactor: router({
    offer: mutation(offerTwoFactor),
    enable: mutation(enableTwoFactor),
    renewRecoveryCodes: mutation(renewRecoveryCodes),
    disable: mutation(disableTwoFactor),
  }),
});
