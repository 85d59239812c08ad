// This file is pure, so the console may use it too.

/** The password was right, and the sign-in form should now ask for the second factor. */
export const codeNeeded = "Enter the code from your authenticator app.";

/** Why single sign-on turned someone away. The sign-in page is given only the key, so a link cannot put words on it. */
export const refusals = {
  unverified: "Your identity provider did not vouch for your email address. Verify it there, and try again.",
  uninvited: "You have not been invited to this Belfry. Ask an owner for an invitation.",
  other_account: "That email address belongs to another account at your identity provider. Ask an owner.",
} as const;
export type Refusal = keyof typeof refusals;
