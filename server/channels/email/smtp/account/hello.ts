import { isIP } from "node:net";
import { hostname } from "node:os";
import { domainOf } from "../../../messages/mailbox.ts";
import type { SmtpConfig } from "./config.ts";

const domainName = /^[a-z\d][a-z\d-]*(?:\.[a-z\d][a-z\d-]*)+$/;
const localName = /^localhost\.|\.(?:localhost|localdomain|local|internal|lan|home|arpa)$/;

const isPublic = (name: string): boolean => domainName.test(name) && !isIP(name) && !localName.test(name);

/**
 * The name that Belfry gives in EHLO. Google's relay refuses one that many machines share, such as `localhost` or
 * `[127.0.0.1]`, and Postfix can refuse one without a dot, which is all that a container has.
 */
export function helloNameOf(
  { helloName, from }: Pick<SmtpConfig, "helloName" | "from">,
  publicUrl: string,
  machine = hostname(),
): string {
  const names = [machine.toLowerCase(), new URL(publicUrl).hostname, domainOf(from)];
  return helloName ?? names.find(isPublic) ?? "belfry.invalid";
}
