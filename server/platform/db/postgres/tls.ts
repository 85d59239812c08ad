import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import {
  checkServerIdentity,
  type ConnectionOptions,
  createSecureContext,
  rootCertificates,
  type SecureContext,
  type SecureVersion,
} from "node:tls";
import { cannotStart } from "../../base/config.ts";

const modes = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"] as const;
const versions = ["TLSv1", "TLSv1.1", "TLSv1.2", "TLSv1.3"] as const;

export interface Tls {
  mode: (typeof modes)[number];
  /** The file of the authorities that must have signed the server's certificate, or "system". Without one, any will do. */
  rootcert?: string;
  crl?: string;
  /** The files of the client's own certificate. */
  identity?: { cert: string; key: string; passphrase?: string };
  minVersion?: SecureVersion;
  maxVersion?: SecureVersion;
  /** Starts with TLS instead of asking for it. */
  direct: boolean;
  needsChannelBinding: boolean;
}

export type Parameters = Partial<Record<string, string>>;

function oneOf<Value extends string>(
  given: Parameters,
  name: string,
  values: readonly Value[],
): Value | undefined {
  const value = values.find((one) => one === given[name]);
  if (value || given[name] === undefined) return value;
  throw cannotStart(`In a database's address, ${name} must be one of ${values.join(", ")}.`);
}

/** Puts the spellings of node-postgres and Prisma as psql would. */
function sslmodeOf({ sslmode, ssl, requiressl, sslaccept, ...given }: Parameters): string {
  if (sslmode === "disable" || (!sslmode && (ssl === "false" || ssl === "0"))) return "disable";
  if (sslaccept === "strict") return "verify-full";
  if (sslmode) return sslmode;
  if (ssl === "no-verify") return ssl;
  // Whoever names a certificate does not mean to go without TLS.
  const implied = ssl ?? given.sslrootcert ?? given.sslcert;
  return implied || requiressl === "1" || given.sslnegotiation === "direct" ? "require" : "prefer";
}

export function readTls(given: Parameters, home: string): Tls {
  const usual = (name: string): string | undefined =>
    [join(home, ".postgresql", name)].find((path) => existsSync(path));
  const sslmode = sslmodeOf(given);
  const unverified =
    sslmode === "no-verify" || (given.sslaccept === "accept_invalid_certs" && !sslmode.startsWith("verify"));
  let mode = oneOf({ sslmode: sslmode === "no-verify" ? "require" : sslmode }, "sslmode", modes) ?? "prefer";

  const cert = given.sslcert ?? usual("postgresql.crt");
  const key = given.sslkey ?? usual("postgresql.key");
  // To Prisma, `sslcert` is the server's authority. It has no key.
  const named = given.sslrootcert ?? (key ? undefined : given.sslcert) ?? usual("root.crt");
  const rootcert = unverified ? undefined : (named ?? (mode.startsWith("verify") ? "system" : undefined));
  // Anyone can get a certificate from a public authority, so only the name in it proves anything.
  if (rootcert === "system" && mode !== "disable") mode = "verify-full";
  return {
    mode,
    rootcert,
    crl: rootcert && (given.sslcrl ?? usual("root.crl")),
    identity: cert && key ? { cert, key, passphrase: given.sslpassword } : undefined,
    minVersion: oneOf(given, "ssl_min_protocol_version", versions),
    maxVersion: oneOf(given, "ssl_max_protocol_version", versions),
    direct: oneOf(given, "sslnegotiation", ["postgres", "direct"]) === "direct",
    needsChannelBinding: oneOf(given, "channel_binding", ["disable", "prefer", "require"]) === "require",
  };
}

const systemBundles = [
  "/etc/ssl/certs/ca-certificates.crt",
  "/etc/pki/tls/certs/ca-bundle.crt",
  "/etc/ssl/cert.pem",
];

/** The certificates of these authorities, as PEM. The system's are those that Node or OpenSSL trusts. */
export function readAuthorities(rootcert: string): string {
  if (rootcert !== "system") return readFileSync(rootcert, "utf8");
  const {
    NODE_EXTRA_CA_CERTS: extra,
    SSL_CERT_FILE: bundle = systemBundles.find((path) => existsSync(path)),
  } = process.env;
  const files = [extra, bundle].flatMap((path) =>
    path && existsSync(path) ? readFileSync(path, "utf8") : [],
  );
  return [...rootCertificates, ...files].join("\n");
}

/** Loading the system's authorities takes far longer than a handshake, so the last context is kept while its files stay the same. */
const contexts = new WeakMap<Tls, { inputs: string; context: SecureContext }>();

function contextOf(tls: Tls): SecureContext {
  const { rootcert, crl, identity, minVersion, maxVersion } = tls;
  const options = {
    ca: rootcert && readAuthorities(rootcert),
    crl: crl && readFileSync(crl, "utf8"),
    cert: identity && readFileSync(identity.cert, "utf8"),
    key: identity && readFileSync(identity.key, "utf8"),
  };
  const inputs = Object.values(options).join();
  const kept = contexts.get(tls);
  if (kept?.inputs === inputs) return kept.context;
  const passphrase = identity?.passphrase;
  const context = createSecureContext({ ...options, passphrase, minVersion, maxVersion });
  contexts.set(tls, { inputs, context });
  return context;
}

/** The files are read for each connection, so that a renewed certificate needs no restart. */
export function tlsOptions(tls: Tls, host: string): ConnectionOptions {
  return {
    secureContext: contextOf(tls),
    rejectUnauthorized: tls.rootcert !== undefined,
    checkServerIdentity(_name, certificate) {
      // Unlike Node, psql takes an IP address in the common name, unless the certificate lists others.
      const isNamed = certificate.subject?.CN === host && !certificate.subjectaltname;
      return tls.mode === "verify-full" && !isNamed ? checkServerIdentity(host, certificate) : undefined;
    },
  };
}
