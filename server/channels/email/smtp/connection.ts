import type { Connection, Host, Outcome } from "../../adapter/adapter.ts";
import { isLoopback } from "../../adapter/fields.ts";
import { withSafeDetail } from "../../adapter/outcomes.ts";
import type { SmtpConfig } from "./account/config.ts";
import { sendInParts } from "./pool/copies.ts";
import { dkimKeyOf } from "./account/dkim-key.ts";
import { createSigner } from "./mime/dkim.ts";
import { helloNameOf } from "./account/hello.ts";
import { type Login, loginSecrets, tokenAdvice, withToken } from "./account/login.ts";
import { composeMail } from "./mime/mime.ts";
import { joinNeighbours } from "./pool/neighbours.ts";
import { oauthTokens } from "./account/oauth.ts";
import { SmtpPool } from "./pool/pool.ts";
import { proofOf } from "./mime/proof.ts";
import type { EmailContent } from "../definition.ts";
import { openSession, type Server } from "./pool/handshake.ts";
import { SmtpSession } from "./pool/session.ts";

/** A connection can outlive the token that opened it, so the last few are hidden from the server's words. */
const secretsKept = 16;

export function encryptionOf(config: Pick<SmtpConfig, "host" | "port" | "tls">): Server["encryption"] {
  const { host, port, tls } = config;
  if (tls === "implicit" || (tls === "required" && port === 465)) return "implicit";
  return tls === "none" || isLoopback(host) ? "none" : "starttls";
}

function refusesSignIn(opened: SmtpSession | Outcome): opened is Extract<Outcome, { kind: "misconfigured" }> {
  return !(opened instanceof SmtpSession) && opened.kind === "misconfigured" && /^53\d/.test(opened.detail);
}

export function connectSmtp(config: SmtpConfig, belfry: Host): Connection<EmailContent> {
  const { ctx } = belfry;
  const { host, port, user, password } = config;
  const helloName = helloNameOf(config, ctx.config.url);
  const server = { host, port, helloName, encryption: encryptionOf(config) };
  const dkimKey = dkimKeyOf(config);
  const sign = dkimKey && createSigner(dkimKey);
  let secrets: string[] = [];

  function openWith(login?: Login): Promise<SmtpSession | Outcome> {
    secrets = [...new Set([...loginSecrets(login), ...secrets])].slice(0, secretsKept);
    return openSession(server, login, config.timeoutSeconds * 1000);
  }

  async function open(): Promise<SmtpSession | Outcome> {
    if (!user) return openWith();
    if (password) return openWith({ user, pass: password });
    const tokens = oauthTokens(belfry, config);
    const result = await withToken(tokens, (accessToken) => openWith({ user, accessToken }), refusesSignIn);
    return refusesSignIn(result) ? { ...result, detail: `${tokenAdvice("SMTP")} ${result.detail}` } : result;
  }

  const pool = new SmtpPool(config.connections ?? 1, open, (member) =>
    joinNeighbours(ctx, `${host} ${port} ${user?.toLowerCase()}`, member),
  );
  return {
    resize(wanted) {
      pool.allowance.most = config.connections ?? wanted;
      // Each connection has one message awaiting its verdict and the next one's envelope behind it. More would wait in
      // the pool, which would look like a slow answer and so bring on yet more.
      return 2 * pool.allowance.usual;
    },
    fastestMs: () => pool.fastestMs,
    async send([message]) {
      if (!message) return { outcomes: [] };
      const proof = proofOf(ctx.secrets, message.deliveryId);
      const composed = composeMail(message, config, proof, ctx.clock.now());
      if ("kind" in composed) return { outcomes: [withSafeDetail(composed, secrets)] };
      const mail = sign ? await sign(composed) : composed;
      const result = await pool.send(mail);
      const outcome = "fits" in result ? await sendInParts(pool, mail, result.fits) : result;
      return { outcomes: [withSafeDetail(outcome, secrets)] };
    },
    keepOpen: () => pool.keepOpen(),
    close: () => Promise.resolve(pool.close()),
  };
}
