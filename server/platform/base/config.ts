import { BelfryError } from "./errors.ts";

export interface OidcConfig {
  issuer: string;
  clientId: string;
  clientSecret: string;
  /** Anyone with a verified address in these may join, as a viewer. */
  domains: string[];
}

/** What a running Belfry knows of its surroundings, once the environment has been read and checked. */
export interface Config {
  databaseUrl: string;
  /** The public address, with no trailing slash. */
  url: string;
  secret: string;
  /** The one before, while it is being changed. */
  previousSecret?: string;
  logLevel: string;
  /** The environment's label in the console. */
  environment?: string;
  /** Set by `belfry demo`, whose every page says so. */
  demo?: true;
  /** The BELFRY_ALLOW_TO that this process was started with. What holds is the installation's: `readAllowList`. */
  allowTo?: string[];
  /** A key with every scope. */
  apiKey?: string;
  /** The first owner. */
  admin?: { email: string; password: string };
  /** The applications' own databases, whose outbox tables are relayed. */
  outboxUrls: string[];
  /** The private networks that addresses supplied by users may lead to. */
  allowedNetworks?: string[];
  /** The networks whose `X-Forwarded-For` is believed. */
  trustedProxies?: string[];
  oidc?: OidcConfig;
}

/** An error thrown on purpose, here and in the CLI, is printed as one sentence with no stack. */
export function cannotStart(sentence: string): BelfryError {
  return new BelfryError("unavailable", sentence);
}
