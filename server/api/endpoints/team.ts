import * as invitations from "#server/sending/team-mail/invitations.ts";
import * as resets from "#server/sending/team-mail/password-reset.ts";
import { changeName, changePassword, getViewer } from "#server/workspace/team/account.ts";
import { createFirstOwner, getSetupState } from "#server/workspace/team/first-owner.ts";
import * as members from "#server/workspace/team/members.ts";
import * as twoFactor from "#server/workspace/team/two-factor.ts";
import { csvRoute, mutation, query } from "./table.ts";

export const teamEndpoints = {
  viewer: query(getViewer),
  changeName: mutation(changeName),
  changePassword: mutation(changePassword),
  setupState: query(getSetupState),
  createFirstOwner: mutation(createFirstOwner),
  members: {
    list: query(members.listMembers, "GET /team/members", "List team members"),
    export: csvRoute(members.exportMembers, "/team/members.csv", "Export team members"),
    changeRole: mutation(members.changeRole, "PATCH /team/members/:email", "Change a role"),
    remove: mutation(members.removeMember, "DELETE /team/members/:email", "Remove a team member"),
    createResetLink: mutation(
      resets.createResetLink,
      "POST /team/members/:email/reset-link",
      "Create a password reset link",
      { status: 201 },
    ),
    clearTwoFactor: mutation(
      members.clearTwoFactor,
      "DELETE /team/members/:email/two-factor",
      "Clear two-factor sign-in",
    ),
  },
  invitations: {
    list: query(invitations.listInvitations, "GET /team/invitations", "List invitations"),
    create: mutation(invitations.invite, "POST /team/invitations", "Invite a team member", {
      status: 201,
      idempotency: "keyFirst",
    }),
    revoke: mutation(invitations.revokeInvitation, "DELETE /team/invitations/:email", "Revoke an invitation"),
    read: query(invitations.readInvitation),
    accept: mutation(invitations.acceptInvitation),
  },
  passwordReset: {
    request: mutation(resets.requestReset),
    read: query(resets.readResetLink),
    complete: mutation(resets.resetPassword),
  },
  twoFactor: {
    offer: mutation(twoFactor.offerTwoFactor),
    enable: mutation(twoFactor.enableTwoFactor),
    renewRecoveryCodes: mutation(twoFactor.renewRecoveryCodes),
    disable: mutation(twoFactor.disableTwoFactor),
  },
};
