import { z } from "zod";
import { minuteMs } from "#server/platform/time/durations.ts";
import { conflict, invalidField, unlessThrows } from "#server/platform/base/errors.ts";
import { operation } from "../access/operation.ts";
import { noOutput } from "#server/platform/text/schemas.ts";
import { confirmPassword, signedInUser } from "./account.ts";
import { newRecoveryCodes, stepOfCode } from "./codes.ts";

const setUpMs = 30 * minuteMs;
const withPassword = z.strictObject({ currentPassword: z.string() });
const recoveryCodesSchema = z.object({ recoveryCodes: z.array(z.string()) });

interface Offer {
  secret: string;
  /** Ties the offer to the person, and to the password that they showed. */
  passwordHash: string | null;
  until: number;
}

/** Offers a secret for an authenticator app. Nothing is stored until a code proves that the app has it. */
export const offerTwoFactor = operation({
  permission: "read",
  input: withPassword,
  output: z.object({ secret: z.string(), qrCode: z.string(), offer: z.string() }),
  audit: { none: "It changes nothing." },
  async run(ctx, { currentPassword }) {
    const { email, passwordHash } = await confirmPassword(ctx, currentPassword);
    const [{ TOTP }, { renderSVG }] = await Promise.all([import("otpauth"), import("uqr")]);
    const totp = new TOTP({ issuer: `Belfry at ${new URL(ctx.config.url).hostname}`, label: email });
    const secret = totp.secret.base32;
    const offer: Offer = { secret, passwordHash, until: ctx.clock.now().getTime() + setUpMs };
    return {
      secret,
      qrCode: `data:image/svg+xml,${encodeURIComponent(renderSVG(totp.toString(), { border: 3 }))}`,
      offer: ctx.secrets.seal(offer).toString("base64url"),
    };
  },
});

export const enableTwoFactor = operation({
  permission: "read",
  input: z.strictObject({ offer: z.base64url().max(1000), code: z.string().max(100) }),
  output: recoveryCodesSchema,
  audit: { action: "account.two_factor_turned_on" },
  async run(ctx, { offer: sealed, code }) {
    const user = await signedInUser(ctx);
    const offer = unlessThrows(() => ctx.secrets.open(Buffer.from(sealed, "base64url")) as Offer);
    if (
      offer?.passwordHash !== user.passwordHash ||
      offer.until < ctx.clock.now().getTime() ||
      user.totpSecret
    ) {
      throw conflict("This set-up is out of date. Close it, and start again.");
    }
    const step = await stepOfCode(ctx, offer.secret, code);
    if (!step)
      throw invalidField("code", "That is not the code. Check the time on your phone, and try the next.");
    const { codes, hashes } = newRecoveryCodes();
    await ctx.prisma.user.update({
      where: { id: user.id },
      data: { totpSecret: ctx.secrets.seal(offer.secret), totpLastStep: step, recoveryCodeHashes: hashes },
    });
    return { recoveryCodes: codes };
  },
});

export const renewRecoveryCodes = operation({
  permission: "read",
  input: withPassword,
  output: recoveryCodesSchema,
  audit: { action: "account.recovery_codes_renewed" },
  async run(ctx, { currentPassword }) {
    const { id, totpSecret } = await confirmPassword(ctx, currentPassword);
    if (!totpSecret) throw conflict("Turn two-factor sign-in on first.");
    const { codes, hashes } = newRecoveryCodes();
    await ctx.prisma.user.update({ where: { id }, data: { recoveryCodeHashes: hashes } });
    return { recoveryCodes: codes };
  },
});

export const withoutTwoFactor = { totpSecret: null, recoveryCodeHashes: [] };

export const disableTwoFactor = operation({
  permission: "read",
  input: withPassword,
  output: noOutput,
  audit: { action: "account.two_factor_turned_off" },
  async run(ctx, { currentPassword }) {
    const { id } = await confirmPassword(ctx, currentPassword);
    await ctx.prisma.user.update({ where: { id }, data: withoutTwoFactor });
  },
});
