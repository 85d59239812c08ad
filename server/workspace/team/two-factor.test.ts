import { TOTP } from "otpauth";
import { expect, it } from "vitest";
import { testContext } from "#server/platform/runtime/testing.ts";
import { getViewer } from "./account.ts";
import { clearTwoFactor } from "./members.ts";
import { createResetLink, resetPassword } from "#server/sending/team-mail/password-reset.ts";
import { signInWithPassword } from "./sign-in.ts";
import { addMember, password, tokenOf } from "./testing.ts";
import { enableTwoFactor, offerTwoFactor } from "./two-factor.ts";
import { codeNeeded } from "./vocabulary.ts";

it("asks for a code once it is on, takes each code once, and outlasts a password reset", async () => {
  const ctx = await testContext();
  const ada = await addMember(ctx, "marketer", "ada");
  const signIn = (code?: string): Promise<string> =>
    signInWithPassword(ctx, { email: ada.email, password, code });
  const { secret, offer } = await offerTwoFactor(ada, { currentPassword: password });
  const codeNow = (): string => new TOTP({ secret }).generate({ timestamp: ctx.clock.now().getTime() });

  await expect(enableTwoFactor(ada, { offer, code: "12345" })).rejects.toThrow("not the code");
  await expect(enableTwoFactor(ada, { offer: "AAAA", code: codeNow() })).rejects.toThrow("out of date");
  const { recoveryCodes } = await enableTwoFactor(ada, { offer, code: codeNow() });
  await expect(signIn(codeNow())).rejects.toThrow("used already");

  ctx.clock.advance({ seconds: 30 });
  const spaced = codeNow().replace(/^\d{3}/, "$& ");
  const twice = await Promise.allSettled([signIn(spaced), signIn(spaced)]);
  expect(twice.map(({ status }) => status).toSorted()).toEqual(["fulfilled", "rejected"]);

  await signIn(recoveryCodes[0]!.toUpperCase());
  await expect(signIn(recoveryCodes[0])).rejects.toThrow("used already");
  expect((await getViewer(ada, {})).recoveryCodesLeft).toBe(9);

  await resetPassword(ctx, {
    token: tokenOf((await createResetLink(ctx, { email: ada.email })).link),
    password,
  });
  await expect(signIn()).rejects.toThrow(codeNeeded);
  await clearTwoFactor(ctx, { email: ada.email });
  await signIn();
});
