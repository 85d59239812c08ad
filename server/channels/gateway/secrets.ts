import { type GatewayConfig, headersIn } from "./config.ts";
import { inJsonString, inUrl } from "./template.ts";

/** Hiding a header such as `Version: 2` would only garble the gateway's words. */
const minLength = 6;

/** The whole value, the credential after its scheme, and what Basic authentication holds. */
function credentialsIn(value: string): string[] {
  const words = value.split(/[\s,;"]+|=(?=[^=])/);
  const basic = /^basic\s/i.test(value) ? Buffer.from(words.at(-1) ?? "", "base64").toString() : "";
  return [value, ...words.slice(1), ...basic.split(/:(.*)/s)];
}

/** Every credential, in each spelling in which a gateway may repeat it. Longer ones come first, to be hidden whole. */
export function secretsOf({ headers, secret, webhookSecret }: GatewayConfig): string[] {
  const inHeaders = headersIn(headers)
    .filter(([name]) => !/^(?:accept|content-type|user-agent)$/.test(name))
    .flatMap(([, value]) => credentialsIn(value))
    .filter((credential) => credential.length >= minLength);
  const spellings = [secret ?? "", webhookSecret ?? "", ...inHeaders].flatMap((credential) => [
    credential,
    inUrl(credential),
    inJsonString(credential),
    inJsonString(credential).replaceAll("/", String.raw`\/`),
  ]);
  return [...new Set(spellings)].toSorted((a, b) => b.length - a.length);
}
