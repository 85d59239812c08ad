import { z } from "zod";
import { field, isLoopback, matching } from "../../../adapter/fields.ts";

const section = "OAuth sign-in";

/** Whoever receives an access token can use the mailbox, so the secrets are bound to both mail servers too. */
const secret = {
  section,
  secret: true,
  vital: true,
  alsoBoundBy: ["host", "port", "tls", "user", "imapHost", "imapPort", "imapUser"],
};

const pasted = (most: number): z.ZodOptional<z.ZodString> =>
  matching(/^[!-~]+$/, "Paste the value alone, with no spaces.")
    .max(most)
    .optional();

const tenantSchema = matching(
  /^[a-z\d][a-z\d.-]{0,200}$/i,
  "Use the tenant's ID, or a domain such as example.onmicrosoft.com.",
);

const tokenUrlSchema = z
  .url({ protocol: /^https?$/, error: "Use an https address.", abort: true })
  .refine((url) => url.startsWith("https:") || isLoopback(new URL(url).hostname), "Use an https address.")
  .refine((url) => !/[@#]/.test(url), "Leave out any user, password or fragment.");

export const oauthFields = {
  oauthClientId: field(pasted(500), {
    section,
    label: "Client ID",
    help: "For Microsoft 365 or Gmail. Above, give the mailbox's address as the user name, and no password.",
    bindsSecrets: true,
  }),
  oauthClientSecret: field(pasted(2000), {
    ...secret,
    label: "Client secret",
    help: "In Microsoft Entra, this is the secret's Value, not its Secret ID.",
  }),
  oauthTenant: field(tenantSchema.optional(), {
    section,
    label: "Microsoft tenant",
    help: "The Directory (tenant) ID on the application's Overview page. Leave it empty for Gmail.",
    bindsSecrets: true,
  }),
  oauthRefreshToken: field(pasted(10_000), {
    ...secret,
    label: "Refresh token",
    help: "Gmail needs one. Leave it empty for a Microsoft application that has the permission SMTP.SendAsApp.",
  }),
  oauthTokenUrl: field(tokenUrlSchema.optional(), {
    section,
    label: "Token address",
    help: "Only for a service other than Microsoft 365 or Gmail, or a national cloud.",
    bindsSecrets: true,
  }),
  oauthScope: field(z.string().trim().min(1).max(1000).optional(), {
    section,
    label: "Scope",
    help: "Only if that service asks for one.",
  }),
};

interface TokenSource {
  host: string;
  imapHost?: string;
  oauthTenant?: string;
  oauthTokenUrl?: string;
}

/** Undefined if the settings do not say whose service it is. */
export function tokenUrlOf({ host, imapHost, oauthTenant, oauthTokenUrl }: TokenSource): string | undefined {
  if (oauthTokenUrl) return oauthTokenUrl;
  if (oauthTenant) return `https://login.microsoftonline.com/${oauthTenant}/oauth2/v2.0/token`;
  const atGoogle = [host, imapHost].some((name = "") => /\.(?:gmail|googlemail)\.com$/.test(name));
  return atGoogle ? "https://oauth2.googleapis.com/token" : undefined;
}
