import { isIP } from "node:net";
import { z } from "zod";
import { emailSchema } from "../../../messages/addresses.ts";
import { field, fromField, timeoutField } from "../../../adapter/fields.ts";
import { newDkimKey, readDkimKey } from "./dkim-key.ts";
import { oauthFields, tokenUrlOf } from "./oauth-fields.ts";

const isHost = (host: string): boolean => isIP(host) > 0 || /^\w[\w.-]{0,252}$/.test(host);

const hostSchema = (example: string): z.ZodString =>
  z.string().trim().toLowerCase().refine(isHost, `Use a host name alone, such as ${example}.`);

function portSchema(usual: number): z.ZodNumber {
  const help = `Use a port's number, usually ${usual}.`;
  return z.int(help).min(1, help).max(65_535, help);
}

const dnsName = (help: string): z.ZodString =>
  z
    .string()
    .trim()
    .toLowerCase()
    .overwrite((name) => name.replace(/\._domainkey\b.*|\.$/, ""))
    .max(200)
    .regex(/^[a-z\d][\w-]{0,62}(?:\.[a-z\d][\w-]{0,62})*$/, help);

const userSchema = (): z.ZodOptional<z.ZodString> => z.string().trim().min(1).max(500).optional();
const passwordSchema = (): z.ZodOptional<z.ZodString> => z.string().min(1).max(2000).optional();

const relayFields = {
  host: field(hostSchema("smtp.example.com"), {
    label: "Host",
    example: "smtp.example.com",
    help: "Microsoft 365 is smtp.office365.com, and Gmail is smtp.gmail.com.",
    bindsSecrets: true,
  }),
  port: field(portSchema(587), { label: "Port", example: "587", bindsSecrets: true }),
  from: fromField,
  tls: field(z.enum(["required", "implicit", "none"]).default("required"), {
    label: "Encryption",
    help: "Required suits ports 587 and 465; only localhost may go unencrypted. Implicit is TLS from the first byte, on any port.",
    bindsSecrets: true,
  }),
  user: field(userSchema(), { label: "User name", bindsSecrets: true }),
  password: field(passwordSchema(), {
    label: "Password",
    help: "Leave it empty to use OAuth sign-in, below.",
    secret: true,
  }),
  connections: field(z.int("Use a whole number.").min(1).max(1000).optional(), {
    label: "Most connections",
    help: "For each lane of each worker. Left empty, Belfry opens as many as the server's speed calls for, and fewer if it objects.",
    advanced: true,
  }),
  helloName: field(dnsName("Use a host name alone, such as mail.example.com.").optional(), {
    label: "Greeting name",
    example: "mail.example.com",
    help: "What Belfry calls itself in EHLO. Left empty: this machine's public name, or else the sender's domain.",
    advanced: true,
  }),
  timeoutSeconds: timeoutField(30),
};

const signing = "DKIM signing";
const dkimFields = {
  dkimSelector: field(dnsName("Use letters, digits and hyphens, such as belfry.").optional(), {
    section: signing,
    label: "Selector",
    example: "belfry",
    help: "Any short name turns signing on. Leave it empty if your relay signs.",
  }),
  dkimDomain: field(dnsName("Use a domain alone, such as example.com.").optional(), {
    section: signing,
    label: "Signing domain",
    help: "Left empty: the sender's domain.",
  }),
  dkimPrivateKey: field(
    z
      .string()
      .max(10_000)
      .refine(readDkimKey, "Use an RSA private key of 1024 to 4096 bits, in PEM with no passphrase.")
      .optional(),
    {
      section: signing,
      label: "Private key",
      help: "Left empty, Belfry makes one. After saving it shows the DNS record to publish.",
      secret: true,
      multiline: true,
    },
  ),
};

const bounces = "Bounces";
const bounceFields = {
  returnPath: field(emailSchema.optional(), {
    section: bounces,
    label: "Return path",
    example: "bounces@example.com",
    help: "Where bounces go. Its mailbox must accept a tag, as in bounces+tag@example.com. Left empty: the sender.",
  }),
  imapHost: field(hostSchema("imap.example.com").optional(), {
    section: bounces,
    label: "IMAP host",
    example: "imap.example.com",
    help: "Belfry reads the reports in that mailbox, and leaves other mail untouched.",
    bindsSecrets: true,
  }),
  imapUser: field(userSchema(), { section: bounces, label: "IMAP user name", bindsSecrets: true }),
  imapPassword: field(passwordSchema(), {
    section: bounces,
    label: "IMAP password",
    help: "Leave it empty to use OAuth sign-in.",
    secret: true,
  }),
  imapPort: field(portSchema(993).optional(), {
    section: bounces,
    label: "IMAP port",
    example: "993",
    help: "Left empty: 993. Any other must offer STARTTLS.",
    bindsSecrets: true,
  }),
  imapFolder: field(z.string().trim().min(1).max(200).optional(), {
    section: bounces,
    label: "IMAP folder",
    example: "INBOX",
  }),
};

const fields = { ...relayFields, ...oauthFields, ...dkimFields, ...bounceFields };
type Name = keyof typeof fields;

const companions: [given: Name, needed: Name, message: string][] = [
  ["password", "user", "Required with a password."],
  ["dkimPrivateKey", "dkimSelector", "Required with a private key. To stop signing, remove the key too."],
  ["dkimDomain", "dkimSelector", "Required with a signing domain."],
  ["imapHost", "imapUser", "Required with an IMAP host."],
  ["imapUser", "imapHost", "Required with an IMAP user name."],
  [
    "oauthClientSecret",
    "oauthClientId",
    "Required with a client secret. To stop using OAuth, remove the secret too.",
  ],
  [
    "oauthRefreshToken",
    "oauthClientId",
    "Required with a refresh token. To stop using OAuth, remove the token too.",
  ],
  ["oauthTenant", "oauthClientId", "Required with a tenant."],
  ["oauthTokenUrl", "oauthClientId", "Required with a token address."],
];

const shape = z.strictObject(fields);

/** A user with a password signs in with that, and one without signs in with OAuth. */
function signInProblem(config: z.output<typeof shape>): [Name, string] | undefined {
  const smtpNeedsIt = config.user && !config.password;
  const imapNeedsIt = config.imapHost && !config.imapPassword;
  if (!config.oauthClientId) {
    if (smtpNeedsIt) return ["password", "Required with a user name, unless you use OAuth sign-in."];
    if (imapNeedsIt) return ["imapPassword", "Required with an IMAP host, unless you use OAuth sign-in."];
    return undefined;
  }
  if (!smtpNeedsIt && !imapNeedsIt) {
    return config.user
      ? ["password", "Remove the password, or OAuth would not be used."]
      : ["user", "Required with OAuth. Use the mailbox's address."];
  }
  if (!tokenUrlOf(config))
    return ["oauthTenant", "Required for Microsoft 365. For another service, give its token address."];
  if (config.oauthRefreshToken) return undefined;
  if (!config.oauthTenant && !config.oauthTokenUrl) return ["oauthRefreshToken", "Required for Gmail."];
  return config.oauthClientSecret ? undefined : ["oauthClientSecret", "Required without a refresh token."];
}

export const configSchema = shape
  .superRefine((config, check) => {
    for (const [given, needed, message] of companions) {
      if (config[given] && !config[needed]) check.addIssue({ code: "custom", path: [needed], message });
    }
    const [name, message] = signInProblem(config) ?? [];
    if (name) check.addIssue({ code: "custom", path: [name], message });
  })
  .overwrite((config) =>
    config.dkimSelector && !config.dkimPrivateKey ? { ...config, dkimPrivateKey: newDkimKey() } : config,
  );
export type SmtpConfig = z.output<typeof configSchema>;
