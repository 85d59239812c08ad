export interface Hit {
  kind: "open" | "click";
  method: string;
  userAgent: string;
  /** The `Sec-Purpose` or `Purpose` header. */
  purpose: string;
}

/** Nobody receives, opens and reads an email this quickly; a gateway's scanner does. */
export const quickestPersonMs = 2000;

const scanners =
  /(?<!cu)bot\b|spider|crawl|scan|preview|headless|phantomjs|barracuda|mimecast|proofpoint|symantec|trend ?micro|fireeye|forcepoint|sophos|ironport|existence discovery|facebookexternalhit|^(?:curl|wget|python|java|go-http|libwww|apache-http|axios|node|undici)/i;

/** Apple Mail Privacy Protection fetches every image, read or not, and calls itself only this. */
const applePrivacyProxy = "Mozilla/5.0";
/** Gmail's fetch on arrival. Its `GoogleImageProxy`, by contrast, comes when a person opens the message. */
const gmailPrefetch = /Chrome\/42\.0\.2311\.135 .*Edge\/12\.246/;

/** Whether the request itself shows that no person made it. */
export function isMachine({ kind, method, userAgent, purpose }: Hit): boolean {
  if (method !== "GET" || userAgent === "" || purpose.includes("prefetch")) return true;
  if (userAgent === applePrivacyProxy || scanners.test(userAgent)) return true;
  return kind === "open" && gmailPrefetch.test(userAgent);
}
