import { mutation, query, router } from "./procedures.ts";
import { changeName, changePassword, getViewer } from "#server/workspace/team/account.ts";
import { createFirstOwner, getSetupState } from "#server/workspace/team/first-owner.ts";
import {
  acceptInvitation,
  invite,
  listInvitations,
  readInvitation,
  revokeInvitation,
} from "#server/sending/team-mail/invitations.ts";
import { changeRole, clearTwoFactor, listMembers, removeMember } from "#server/workspace/team/members.ts";
import {
  createResetLink,
  readResetLink,
  requestReset,
  resetPassword,
} from "#server/sending/team-mail/password-reset.ts";
import {
  disableTwoFactor,
  enableTwoFactor,
  offerTwoFactor,
  renewRecoveryCodes,
} from "#server/workspace/team/two-factor.ts";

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
