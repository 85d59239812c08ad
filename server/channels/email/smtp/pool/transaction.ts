import type { LostCopy, Outcome } from "../../../adapter/adapter.ts";
import { limitsRecipients, sessionMayBeSpent } from "./limits.ts";
import type { Mail } from "../mime/mime.ts";
import { outcomeOfRefusal, queueIdIn, type Reply, type Stage } from "./replies.ts";
import type { SmtpSession } from "./session.ts";

/** An envelope that was not accepted. Nothing of the message has left. */
export interface Refusal {
  outcome: Outcome;
  /** The session's age may be the cause, so a new one may take the message. */
  stale: boolean;
  /** The server took only this many of its recipients. */
  fits?: number;
}

const isPositive = ({ code }: Reply): boolean => code >= 200 && code < 400;

async function askInTurn(session: SmtpSession, commands: string[]): Promise<Reply[]> {
  const replies: Reply[] = [];
  for (const command of commands) {
    const reply = await session.ask(command);
    replies.push(reply);
    if (!isPositive(reply) && replies.length <= 2) break;
  }
  return replies;
}

/** `replies` are those to MAIL FROM, and then to each RCPT TO. */
function refusedCopies(mail: Mail, replies: Reply[]): LostCopy[] {
  return mail.to.slice(1).flatMap((bytes, index) => {
    const reply = replies[index + 2] as Reply;
    if (isPositive(reply)) return [];
    const dead =
      outcomeOfRefusal("recipient", reply, { from: mail.from, to: [bytes] }).kind === "dead_address";
    return [{ address: Buffer.from(bytes, "latin1").toString(), detail: reply.text, dead }];
  });
}

/** Takes a session as far as DATA, and gives the copies that were refused. A refused recipient stops its copies. */
export function sendEnvelope(
  session: SmtpSession,
  mail: Mail,
  onAnswer: (answer: Refusal | LostCopy[]) => void,
): void {
  if (mail.international && !session.smtpUtf8) {
    const detail = "An address is not ASCII, and the server does not offer SMTPUTF8.";
    const outcome: Outcome = { kind: "rejected", detail, fault: "certain" };
    return process.nextTick(onAnswer, { outcome, stale: false });
  }
  const commands = [`MAIL FROM:<${mail.from}>${mail.international ? " SMTPUTF8" : ""}\r\n`];
  for (const to of mail.to) commands.push(`RCPT TO:<${to}>\r\n`);
  commands.push("DATA\r\n");
  const onReplies = (replies: Reply[]): void => {
    if (replies.at(-1)?.code === 354 && session.alive && replies.every(isPositive)) onAnswer([]);
    else void afterRefusal(session, mail, replies).then(onAnswer);
  };
  if (session.pipelining) session.tellAll(commands, onReplies);
  else void askInTurn(session, commands).then(onReplies);
}

async function afterRefusal(
  session: SmtpSession,
  mail: Mail,
  replies: Reply[],
): Promise<Refusal | LostCopy[]> {
  const last = replies.at(-1) as Reply;
  const refused = replies.find((reply, index) => !isPositive(reply) && (index < 2 || reply === last));
  const fits = replies.slice(1, mail.to.length + 1).findIndex(({ text }) => limitsRecipients(text));
  if (fits > 0 && replies.slice(0, 2).every(isPositive)) {
    session.end("it was abandoned");
    return { outcome: { kind: "transient", detail: (replies[fits + 1] as Reply).text }, stale: true, fits };
  }
  if (!refused && last.code === 354 && session.alive) return refusedCopies(mail, replies);

  // There is no other way out of DATA without sending something.
  if (isPositive(last) || !isPositive(await session.ask("RSET\r\n"))) session.end("it was abandoned");
  if (!refused?.code) {
    const detail = `The message never left: ${refused?.text ?? "the server did not ask for it"}.`;
    return { outcome: { kind: "transient", detail }, stale: true };
  }
  const stage: Stage = refused === replies[0] ? "sender" : refused === replies[1] ? "recipient" : "message";
  return {
    outcome: outcomeOfRefusal(stage, refused, mail),
    stale: (stage === "sender" && refused.code === 421) || sessionMayBeSpent(refused.text),
  };
}

/** What the reply to a message's data means. */
export function verdictOf(session: SmtpSession, mail: Mail, reply: Reply, lost: LostCopy[]): Outcome {
  if (reply.code >= 400) return outcomeOfRefusal("message", reply, mail);
  if (reply.code >= 200 && reply.code < 300)
    return {
      kind: "accepted",
      providerMessageId: queueIdIn(reply),
      refusedCopies: lost.length > 0 ? lost : undefined,
    };
  session.end("its replies were out of step");
  return { kind: "in_doubt", detail: `No answer after the message left: ${reply.text}.` };
}
