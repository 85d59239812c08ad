import { resolve } from "node:path";
import envPaths from "env-paths";
import { z } from "zod";
import { cannotStart, type Config, type OidcConfig } from "#server/platform/base/config.ts";
import { isPostgresUrl } from "#server/platform/db/postgres/address.ts";
import { isNetwork } from "#server/platform/network/private-network.ts";
import { parseAllowList } from "#server/providers/staging/allow-list.ts";

const logLevels = ["debug", "info", "warn", "error", "silent"] as const;

function isUrl(text: string, protocol: RegExp): boolean {
  return URL.canParse(text) && protocol.test(new URL(text).protocol);
}

function isOrigin(text: string): boolean {
  return isUrl(text, /^https?:$/) && new URL(text).href === `${new URL(text).origin}/`;
}

const postgresExample = "postgres://user:password@host:5432/database";

const commaList = z.string().transform((text) => text.split(",").flatMap((item) => item.trim() || []));

const networkList = commaList.refine((networks) => networks.every(isNetwork), {
  error: "must be a comma-separated list of IP addresses and ranges, such as 127.0.0.1,10.0.0.0/8",
});

// A message never repeats the value, which may hold a password.
const variables = z.object({
  PORT: z
    .string()
    .default("3000")
    .transform(Number)
    .refine((port) => Number.isInteger(port) && port >= 1 && port <= 65_535, {
      error: "must be a whole number from 1 to 65535",
    }),
  BELFRY_HOST: z.string().default("127.0.0.1"),
  BELFRY_URL: z
    .string()
    .refine(isOrigin, "must be an http or https address with no path, such as https://notify.example.com")
    .optional(),
  DATABASE_URL: z.string().refine(isPostgresUrl, `must look like ${postgresExample}`).optional(),
  BELFRY_DATA_DIR: z.string().optional(),
  BELFRY_SECRET: z.string().min(16, "must be at least 16 characters long").optional(),
  BELFRY_PREVIOUS_SECRET: z.string().optional(),
  BELFRY_ADMIN_EMAIL: z.email("must be an email address").optional(),
  BELFRY_ADMIN_PASSWORD: z.string().optional(),
  BELFRY_ENV: z.string().optional(),
  BELFRY_ALLOW_TO: z
    .string()
    .transform(parseAllowList)
    .refine((list) => list !== undefined, {
      error:
        "must be a comma-separated list like ada@example.com,@example.com,+14155550123,push:RECIPIENT_ID",
    })
    .optional(),
  BELFRY_API_KEY: z
    .string()
    .regex(/^[!-~]{24,}$/, "must be at least 24 characters long, in ASCII with no spaces")
    .optional(),
  BELFRY_OUTBOX_URLS: commaList
    .refine((urls) => urls.every(isPostgresUrl), {
      error: `must be a comma-separated list of addresses like ${postgresExample}`,
    })
    .default([]),
  BELFRY_ALLOW_NETWORKS: networkList.optional(),
  BELFRY_TRUSTED_PROXIES: networkList.optional(),
  BELFRY_OIDC_ISSUER: z
    .string()
    .refine((url) => isUrl(url, /^https?:$/), "must be an address such as https://accounts.google.com")
    .optional(),
  BELFRY_OIDC_CLIENT_ID: z.string().optional(),
  BELFRY_OIDC_CLIENT_SECRET: z.string().optional(),
  BELFRY_OIDC_DOMAINS: commaList
    .transform((domains) => domains.map((domain) => domain.toLowerCase().replace(/^@/, "")))
    .refine((domains) => domains.every((domain) => /^[^\s@*/]+\.[^\s@*/]+$/.test(domain)), {
      error: "must be a comma-separated list of domains, such as example.com",
    })
    .default([]),
  BELFRY_LOG_LEVEL: z
    .string()
    .default("info")
    .transform((level) => level.toLowerCase())
    .pipe(z.enum(logLevels, `must be one of ${logLevels.join(", ")}`)),
});

/** The checked environment. The data folder supplies the database and the secret where it names none. */
export interface Environment extends Omit<Config, "databaseUrl" | "secret"> {
  host: string;
  port: number;
  dataDir: string;
  databaseUrl?: string;
  secret?: string;
}

function defaultDataDir(): string {
  // Postgres refuses to run as root, and no other user can enter root's home.
  return process.getuid?.() === 0 ? "/var/lib/belfry" : envPaths("belfry", { suffix: "" }).data;
}

function oidcOf(given: z.output<typeof variables>): OidcConfig | undefined {
  const { BELFRY_OIDC_ISSUER: issuer, BELFRY_OIDC_DOMAINS: domains } = given;
  const { BELFRY_OIDC_CLIENT_ID: clientId, BELFRY_OIDC_CLIENT_SECRET: clientSecret } = given;
  if (issuer && clientId && clientSecret) return { issuer, clientId, clientSecret, domains };
  if (!issuer && !clientId && !clientSecret && domains.length === 0) return undefined;
  throw cannotStart(
    "Single sign-on needs all of BELFRY_OIDC_ISSUER, BELFRY_OIDC_CLIENT_ID and BELFRY_OIDC_CLIENT_SECRET.",
  );
}

/** Throws one sentence for each bad setting. An empty variable counts as unset. */
export function readEnvironment(env: Record<string, string | undefined>): Environment {
  const result = variables.safeParse(
    Object.fromEntries(Object.keys(variables.shape).map((name) => [name, env[name]?.trim() || undefined])),
  );
  if (!result.success) {
    throw cannotStart(
      result.error.issues.map(({ path, message }) => `${path.join("")} ${message}.`).join("\n"),
    );
  }
  const { BELFRY_ADMIN_EMAIL: email, BELFRY_ADMIN_PASSWORD: password, ...given } = result.data;
  if (Boolean(email) !== Boolean(password)) {
    throw cannotStart("BELFRY_ADMIN_EMAIL and BELFRY_ADMIN_PASSWORD must be set together, or not at all.");
  }
  return {
    host: given.BELFRY_HOST,
    port: given.PORT,
    url: new URL(given.BELFRY_URL ?? `http://localhost:${given.PORT}`).origin,
    dataDir: resolve(given.BELFRY_DATA_DIR ?? defaultDataDir()),
    databaseUrl: given.DATABASE_URL,
    secret: given.BELFRY_SECRET,
    previousSecret: given.BELFRY_PREVIOUS_SECRET,
    logLevel: given.BELFRY_LOG_LEVEL,
    environment: given.BELFRY_ENV,
    allowTo: given.BELFRY_ALLOW_TO,
    apiKey: given.BELFRY_API_KEY,
    admin: email && password ? { email, password } : undefined,
    outboxUrls: given.BELFRY_OUTBOX_URLS,
    allowedNetworks: given.BELFRY_ALLOW_NETWORKS,
    trustedProxies: given.BELFRY_TRUSTED_PROXIES,
    oidc: oidcOf(result.data),
  };
}
