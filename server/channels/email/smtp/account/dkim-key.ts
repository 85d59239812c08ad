import { createPrivateKey, createPublicKey, generateKeyPairSync, type KeyObject } from "node:crypto";
import type { DnsRecord } from "../../../adapter/adapter.ts";
import { derOf } from "../../../adapter/keys.ts";
import { domainOf } from "../../../messages/mailbox.ts";
import { unlessThrows } from "#server/platform/base/errors.ts";

interface DkimSettings {
  from: string;
  dkimSelector?: string;
  dkimDomain?: string;
  dkimPrivateKey?: string;
}

export interface DkimKey {
  domainName: string;
  keySelector: string;
  privateKey: KeyObject;
}

/** OpenSSL reads PKCS #8 too when it is asked for PKCS #1. */
export function readDkimKey(pasted: string): KeyObject | undefined {
  const key = unlessThrows(() => createPrivateKey({ key: derOf(pasted), format: "der", type: "pkcs1" }));
  const bits = key?.asymmetricKeyDetails?.modulusLength ?? 0;
  return key?.asymmetricKeyType === "rsa" && bits >= 1024 && bits <= 4096 ? key : undefined;
}

export function newDkimKey(): string {
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  return privateKey.export({ type: "pkcs8", format: "pem" }).toString();
}

export function dkimKeyOf(config: DkimSettings): DkimKey | undefined {
  const { dkimSelector, dkimDomain, dkimPrivateKey, from } = config;
  const privateKey = dkimPrivateKey && readDkimKey(dkimPrivateKey);
  if (!privateKey || !dkimSelector) return undefined;
  return { domainName: dkimDomain ?? domainOf(from), keySelector: dkimSelector, privateKey };
}

export function dkimRecordOf(config: DkimSettings): DnsRecord | undefined {
  const key = dkimKeyOf(config);
  if (!key) return undefined;
  const publicKey = createPublicKey(key.privateKey).export({ type: "spki", format: "der" });
  return {
    name: `${key.keySelector}._domainkey.${key.domainName}`,
    value: `v=DKIM1; k=rsa; p=${publicKey.toString("base64")}`,
  };
}
