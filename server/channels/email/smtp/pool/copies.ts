import type { LostCopy, Outcome } from "../../../adapter/adapter.ts";
import type { Mail } from "../mime/mime.ts";
import type { SmtpPool } from "./pool.ts";

/** Whether the refusal concerns only the first address of an envelope, so that the others may still be sent. */
function concernsOne(outcome: Outcome): boolean {
  if (outcome.kind === "dead_address" || outcome.kind === "rejected") return true;
  return "scope" in outcome && outcome.scope === "recipient";
}

/** Sends a message with more recipients than the server takes at once, `most` at a time, and the person first. */
export async function sendInParts(pool: SmtpPool, mail: Mail, most: number): Promise<Outcome> {
  const lost: LostCopy[] = [];
  const rest = [...mail.to];
  let accepted: Extract<Outcome, { kind: "accepted" }> | undefined;
  // Each turn either takes addresses off the list or makes the parts smaller.
  for (let size = most; rest.length > 0;) {
    const part = { ...mail, to: rest.slice(0, size), impatient: accepted ? undefined : mail.impatient };
    const result = await pool.send(part, "on a new connection");
    if ("fits" in result) size = result.fits;
    else if (result.kind === "accepted") {
      accepted ??= result;
      lost.push(...(result.refusedCopies ?? []));
      rest.splice(0, size);
    } else if (accepted) {
      for (const bytes of rest.splice(0, concernsOne(result) ? 1 : size)) {
        const address = Buffer.from(bytes, "latin1").toString();
        lost.push({ address, detail: result.detail, dead: result.kind === "dead_address" });
      }
    } else return result;
  }
  return { kind: "accepted", ...accepted, refusedCopies: lost.length > 0 ? lost : undefined };
}
