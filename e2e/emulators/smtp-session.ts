import type { Socket } from "node:net";
import { type SecureContext, TLSSocket } from "node:tls";
import { type Behaviour, type Core, isRefusal, type Refusal } from "./emulator.ts";
import { googleChallenge, type TokenCheck } from "./oauth.ts";

export type Step = "greeting" | "EHLO" | "MAIL" | "RCPT" | "DATA" | "message";

/** What a connection has done so far. */
export interface Progress {
  helloName: string;
  messages: number;
  recipients: number;
}

export interface SmtpRules {
  /** Without it, anyone may send. */
  login?: { user: string; password: string };
  /** Offers XOAUTH2, and lets nobody send without it. */
  oauth?: TokenCheck;
  pipelining: boolean;
  /** Offers STARTTLS. */
  tls?: SecureContext;
  /** After so many messages a connection gets 421, as many relays do. */
  messagesPerConnection: number;
  /** Asked at each step. A reply that it returns is given in place of the usual one, and refuses the step. */
  objection?: (step: Step, connection: Progress) => string | undefined;
  /** Told each accepted message's envelope. */
  onEnvelope?: (envelope: { from: string; to: string[]; secure: boolean }) => void;
}

const endOfData = "\r\n.\r\n";
const messageIdField = "\r\nMessage-ID: <";

const recipientRefusals: Partial<Record<Refusal, string>> = {
  throttle: "421 4.7.0 Too many messages, slow down",
  deadAddress: "550 5.1.1 No such user here",
  refuseRecipient: "554 5.7.1 Relay access denied",
};
const dataRefusals: Partial<Record<Refusal, string>> = {
  fail: "451 4.3.0 Local error in processing",
  rejectMessage: "554 5.6.0 Message content rejected",
};

let sequence = 0;

/** The line was read as Latin-1, and an address that is not ASCII is UTF-8. */
function addressIn(line: string): string | undefined {
  const address = /^[^<]*:<([^<>\s]*)>/.exec(line)?.[1];
  return address && /[\x80-\xff]/.test(address) ? Buffer.from(address, "latin1").toString() : address;
}

/** Serves one connection. It is also the benchmark's sink: one write for each read, and no MIME parsing. */
export function serveSmtp(plain: Socket, core: Core, rules: SmtpRules): void {
  let socket = plain;
  let input = "";
  let output = "";
  /** The part of a message that came in earlier reads. Null outside DATA. */
  let data: string | null = null;
  let waiting = false;
  let credentials = "";
  let from: string | undefined;
  let to: string[] = [];
  let behaviour: Behaviour | undefined;
  /** Google has described a failed sign-in, and awaits an empty line. */
  let challenged = false;
  const progress: Progress = { helloName: "", messages: 0, recipients: 0 };
  const objection = (step: Step): string | undefined => rules.objection?.(step, progress);

  function reply(line: string): void {
    output += `${line}\r\n`;
    if (!line.startsWith("421") && !line.startsWith("221")) return;
    socket.end(output, "latin1");
    output = "";
    waiting = true;
  }

  function greet(helloName: string): string {
    progress.helloName = helloName;
    const offers = ["emulator", "8BITMIME", "SMTPUTF8", "ENHANCEDSTATUSCODES"];
    if (rules.pipelining) offers.push("PIPELINING");
    if (rules.tls && socket === plain) offers.push("STARTTLS");
    if (rules.login) offers.push("AUTH PLAIN");
    else if (rules.oauth) offers.push("AUTH LOGIN XOAUTH2");
    return objection("EHLO") ?? `${offers.map((offer) => `250-${offer}\r\n`).join("")}250 SIZE 52428800`;
  }

  function authenticate(given: string): string {
    const [, user, password] = Buffer.from(given, "base64").toString().split("\0");
    if (user !== rules.login?.user || password !== rules.login?.password) {
      return `535 5.7.8 Authentication failed for ${given} (${password})`;
    }
    credentials = `${given} (${password})`;
    return "235 2.7.0 Authenticated";
  }

  function checkToken(oauth: TokenCheck, [, mechanism, response = ""]: string[]): string {
    if (mechanism !== "XOAUTH2")
      return "535 5.7.139 Authentication unsuccessful, basic authentication is disabled";
    if (oauth.accepts(response)) {
      credentials = response;
      return "235 2.7.0 Authentication successful";
    }
    challenged = oauth.vendor === "google";
    return challenged ? `334 ${googleChallenge}` : `535 5.7.3 Authentication unsuccessful for ${response}`;
  }

  function startTls(secureContext: SecureContext): void {
    plain.off("data", onData).write("220 2.0.0 Ready\r\n");
    socket = new TLSSocket(plain, { isServer: true, secureContext });
    socket.on("data", onData).on("error", () => socket.destroy());
  }

  function mail(address: string | undefined): string {
    if ((rules.login ?? rules.oauth) && !credentials) return "530 5.7.0 Authentication required";
    if (rules.oauth?.accepts(credentials) === false) return "535 5.7.3 Authentication unsuccessful";
    if (from !== undefined) return "503 5.5.1 Nested MAIL command";
    if (address === undefined) return "501 5.1.7 Bad sender address syntax";
    if (progress.messages >= rules.messagesPerConnection)
      return "421 4.7.0 Too many messages in this session";
    const refusal = objection("MAIL");
    if (refusal) return refusal;
    from = address;
    return "250 2.1.0 Ok";
  }

  function recipient(address: string | undefined): string {
    if (from === undefined) return "503 5.5.1 Need MAIL command";
    if (!address?.includes("@")) return "501 5.1.3 Bad recipient address syntax";
    const objected = objection("RCPT");
    if (objected) return objected;
    const chosen = core.behaviourFor([address]);
    if (chosen?.action === "refuseCredentials") return `535 5.7.8 Authentication failed for ${credentials}`;
    const refusal = isRefusal(chosen?.action) ? recipientRefusals[chosen.action] : undefined;
    if (refusal) return refusal;
    behaviour ??= chosen;
    progress.recipients++;
    to.push(address);
    return "250 2.1.5 Ok";
  }

  function reset(): void {
    from = behaviour = undefined;
    to = [];
  }

  function command(line: string): void {
    const verb = line.slice(0, 4).toUpperCase();
    if (challenged) {
      challenged = false;
      reply("535-5.7.1 Username and Password not accepted. Learn more at\r\n535 5.7.1 the help centre");
    } else if (verb === "MAIL") reply(mail(addressIn(line)));
    else if (verb === "RCPT") reply(recipient(addressIn(line)));
    else if (verb === "DATA") {
      const refusal = to.length > 0 ? objection("DATA") : "554 5.5.1 No valid recipients";
      if (!refusal) data = "";
      reply(refusal ?? "354 End data with <CR><LF>.<CR><LF>");
    } else if (verb === "EHLO") reply(greet(line.slice(5)));
    else if (verb === "AUTH" && rules.login) reply(authenticate(line.split(" ")[2] ?? ""));
    else if (verb === "AUTH" && rules.oauth) reply(checkToken(rules.oauth, line.split(" ")));
    else if (verb === "STAR" && rules.tls) startTls(rules.tls);
    else if (verb === "RSET") {
      reset();
      reply("250 2.0.0 Ok");
    } else if (verb === "QUIT") reply("221 2.0.0 Bye");
    else reply(verb === "NOOP" ? "250 2.0.0 Ok" : "502 5.5.2 Command not recognised");
  }

  function finish(stuffed: string): void {
    const refusal =
      objection("message") ?? (isRefusal(behaviour?.action) ? dataRefusals[behaviour.action] : undefined);
    const delayed = behaviour?.action === "delay";
    const id = `Q${(++sequence).toString(36).toUpperCase()}`;
    const accept = (): void => {
      const start = stuffed.indexOf(messageIdField) + messageIdField.length;
      const deliveryId = stuffed.slice(start, stuffed.indexOf("@", start));
      rules.onEnvelope?.({ from: from ?? "", to, secure: socket !== plain });
      core.accept({ id, deliveryId, to: to[0] ?? "", raw: stuffed.replaceAll("\r\n..", "\r\n.") });
    };
    const answer = (): void => {
      waiting = false;
      reply(`250 2.0.0 Ok: queued as ${id}`);
      if (delayed) advance();
    };
    progress.messages++;
    if (refusal) reply(refusal);
    else {
      waiting = true;
      core.conclude(behaviour, socket, accept, answer);
    }
    reset();
  }

  function advance(): void {
    while (!waiting) {
      const end = input.indexOf(data === null ? "\r\n" : endOfData);
      if (end < 0) break;
      if (data === null) {
        const line = input.slice(0, end);
        input = input.slice(end + 2);
        if (!rules.pipelining && input) reply("421 4.5.0 Improper use of SMTP command pipelining");
        else command(line);
      } else {
        const stuffed = data + input.slice(0, end + 2);
        input = input.slice(end + endOfData.length);
        data = null;
        finish(stuffed);
      }
    }
    if (data !== null && input.length > endOfData.length) {
      data += input.slice(0, -endOfData.length);
      input = input.slice(-endOfData.length);
    }
    if (output && socket.writable) socket.write(output, "latin1");
    output = "";
  }

  function onData(chunk: Buffer): void {
    input += chunk.toString("latin1");
    advance();
  }

  plain.on("data", onData);
  reply(objection("greeting") ?? "220 emulator ESMTP");
  advance();
}
