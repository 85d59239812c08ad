import { createPrivateKey, createPublicKey, type KeyObject } from "node:crypto";

/** A key as people paste it: with or without its PEM lines, and with its line breaks lost or spelled `\n`. */
export function derOf(pasted: string): Buffer {
  return Buffer.from(pasted.replaceAll(/-----[A-Z ]+-----|\\[rn]|[\s"]/g, ""), "base64");
}

export function readP256Key(kind: "public" | "private", pasted: string): KeyObject | undefined {
  const der = derOf(pasted);
  try {
    const key =
      kind === "public"
        ? createPublicKey({ key: der, format: "der", type: "spki" })
        : createPrivateKey({ key: der, format: "der", type: "pkcs8" });
    return key.asymmetricKeyDetails?.namedCurve === "prime256v1" ? key : undefined;
  } catch {
    return undefined;
  }
}
