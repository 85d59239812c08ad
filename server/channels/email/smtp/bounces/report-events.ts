import type { Secrets } from "#server/platform/base/secrets.ts";
import type { ProviderEvent } from "../../../adapter/adapter.ts";
import { provenDelivery } from "../mime/proof.ts";
import { parseReport } from "./report.ts";

/** The report comes first in a message, and the returned message's headers next, so the rest is never needed. */
export const maxReportBytes = 1024 * 1024;

/** The decoded lines of a mail that look like base64, in which a returned message's headers may be. */
function base64In(text: string): string {
  const lines = text.split(/\r?\n/).filter((line) => line.length % 4 === 0 && /^[\w+/]+=?=?$/.test(line));
  return lines.map((line) => Buffer.from(line, "base64").toString("latin1")).join("");
}

/** What a raw email says about one of our deliveries. Undefined if it holds no proof of being about one. */
export async function eventsOfReport(
  secrets: Secrets,
  raw: Buffer,
  now: Date,
): Promise<ProviderEvent[] | undefined> {
  // Anyone can mail or post something, so nothing is parsed until it is known to hold a proof somewhere.
  const text = raw.toString("latin1", 0, maxReportBytes);
  if (!provenDelivery(secrets, text) && !provenDelivery(secrets, base64In(text))) return undefined;
  const report = await parseReport(raw);
  const deliveryId = report && provenDelivery(secrets, report.references);
  if (!deliveryId) return [];
  return report.findings.map((finding) => ({
    ...finding,
    deliveryId,
    key: `report:${finding.type}:${finding.recipient ?? ""}`,
    at: now,
  }));
}
