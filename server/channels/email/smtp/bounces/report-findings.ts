import { normalizeEmail } from "../../../messages/addresses.ts";
import type { Meaning } from "../../../adapter/adapter.ts";
import { toDetail } from "../../../adapter/outcomes.ts";
import { mailboxFull } from "../../mail-phrases.ts";
import { type Bounce, bounceOf } from "../../mail-status.ts";
import { isSameMailbox } from "../../../messages/mailbox.ts";
import { wordsOf } from "../../../adapter/wording.ts";
import { type Fields, valueOf } from "./report-fields.ts";
import { isReply, type Passage } from "./report-prose.ts";

/** Mail may be forwarded to several places, so one that is dead does not condemn the address that we wrote to. */
function meaningOf(bounce: Bounce | undefined, forwarded: boolean): Bounce {
  if (forwarded && bounce?.type === "bounced") return { type: "failed", soft: true };
  return bounce ?? { type: "failed" };
}

/** The other server's reply, from wherever the report has it. Other prose counts only if nothing else says why. */
function diagnosticOf(field: string, status: string, passage: Passage | undefined): string {
  const prose = passage?.reason ?? "";
  // Where the two disagree, the address is given the benefit of the doubt.
  const excused = passage?.blocked || mailboxFull.test(wordsOf(prose));
  if (excused && bounceOf(field, status)?.type === "bounced") return `${prose} ${field}`;
  if (field) return isReply(field) || bounceOf(field, status) ? field : `${field} ${prose}`;
  // "Unable to route" leaves open whether the domain exists.
  return isReply(prose) || status.startsWith("5.4.4") || !bounceOf("", status) ? prose : "";
}

/** The findings of a delivery-status notification (RFC 3464). Its prose fills in what the fields leave out. */
export function statusFindings(groups: Fields[], passages: Passage[]): Meaning[] {
  const reporter = groups.find((fields) => fields.has("reporting-mta"));
  const reportingHost = valueOf(reporter, "reporting-mta").toLowerCase();
  return groups.flatMap((fields): Meaning[] => {
    const action = /^\w+/.exec(valueOf(fields, "action").toLowerCase())?.[0] ?? "";
    if (!/^(?:delivered|delayed|failed|failure|expired)$/.test(action)) return [];
    const [original, final] = ["original", "final"].map((kind) =>
      normalizeEmail(valueOf(fields, `${kind}-recipient`)),
    );
    const recipient = original ?? final ?? toDetail(valueOf(fields, "final-recipient"));
    const passage = passages.find(
      ({ address, forwardedFrom }) => (forwardedFrom ?? address ?? recipient) === recipient,
    );

    const status = valueOf(fields, "status");
    const diagnostic = diagnosticOf(valueOf(fields, "diagnostic-code"), status, passage);
    const said = diagnostic.includes(status) ? diagnostic : `${status} ${diagnostic}`;
    const about = { recipient, detail: toDetail(said) || undefined };
    if (action === "delivered" || action === "delayed") return [{ type: action, ...about }];

    const reached = (passage?.forwardedFrom && passage.address) || final;
    // An account on the reporting server itself is the mailbox under its local name.
    const forwarded =
      reached !== undefined && !isSameMailbox(recipient, reached) && !reached.endsWith(`@${reportingHost}`);
    // Only the prose says at which step the answer came.
    const step = /\bend of data\b/i.exec(passage?.reason ?? "")?.[0] ?? "";
    return [{ ...meaningOf(bounceOf(`${diagnostic} ${step}`, status), forwarded), ...about }];
  });
}

export function proseFindings(passages: Passage[], delayed: boolean): Meaning[] {
  return passages.map(({ address, forwardedFrom, reason }) => {
    const named = forwardedFrom ?? address;
    const recipient = named && (normalizeEmail(named) ?? toDetail(named));
    const about = { recipient, detail: toDetail(reason) || undefined };
    if (delayed) return { type: "delayed", ...about };
    const forwarded = forwardedFrom !== undefined && !isSameMailbox(forwardedFrom, address ?? forwardedFrom);
    return { ...meaningOf(bounceOf(reason), forwarded), ...about };
  });
}

/** The findings of an abuse report (RFC 5965). */
export function feedbackFindings(fields: Fields): Meaning[] {
  const kind = valueOf(fields, "feedback-type").toLowerCase();
  // The other kinds, such as a failure to authenticate, are not a person's doing.
  if (!["abuse", "fraud", "opt-out"].includes(kind)) return [];
  const named = [...(fields.get("original-rcpt-to") ?? []), ...(fields.get("removal-recipient") ?? [])];
  const recipients = named.flatMap((text) => normalizeEmail(text) ?? []);
  return (recipients.length > 0 ? recipients : [undefined]).map((recipient) => ({
    type: "complained",
    recipient,
    detail: `A feedback report: ${kind}.`,
  }));
}
