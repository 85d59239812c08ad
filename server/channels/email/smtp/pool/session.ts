import type { Socket } from "node:net";
import type { Reply } from "./replies.ts";

const maxReplyLength = 100_000;

/**
 * Commands and their replies on one connection. nodemailer's client cannot put the next envelope in the same
 * packet as a message (RFC 2920), which halves the round trips and system calls, and its errors cannot say
 * whether the message had left.
 */
export class SmtpSession {
  pipelining = false;
  smtpUtf8 = false;
  /** The ways to sign in. */
  mechanisms: string[] = [];
  /** Resolves when the session can take no more commands. */
  readonly ended: Promise<void>;
  /** Why it ended. */
  private loss: Reply | undefined;
  private readonly socket: Socket;
  private readonly deadline: NodeJS.Timeout;
  private readonly awaiting: ((reply: Reply) => void)[] = [];
  private onEnded = (): void => undefined;
  private input = "";
  private earlierLines = "";
  private output = "";

  constructor(socket: Socket, timeoutMs: number) {
    this.socket = socket;
    this.ended = new Promise((resolve) => (this.onEnded = resolve));
    this.deadline = setTimeout(() => this.expire(), timeoutMs).unref();
    socket.on("data", this.onData);
    for (const event of ["end", "close", "error"]) socket.on(event, () => this.end("the connection closed"));
  }

  get alive(): boolean {
    return !this.loss;
  }

  /** Takes note of the reply to EHLO. */
  offered(extensions: string): void {
    this.pipelining = /^250[ -]PIPELINING\b/im.test(extensions);
    this.smtpUtf8 = /^250[ -]SMTPUTF8\b/im.test(extensions);
    const lines = extensions.toUpperCase().match(/(?<=^250[ -]AUTH[ =]).*/gm) ?? [];
    this.mechanisms = lines.join(" ").split(/[\s=]+/);
  }

  /** Leaves the socket open, for TLS to take over. */
  release(): void {
    this.loss = { code: 0, text: "it was handed over" };
    clearTimeout(this.deadline);
    this.socket.off("data", this.onData);
  }

  /** Everything told in one turn of the event loop leaves in one write. */
  private tell(text: string, onReply: (reply: Reply) => void): void {
    if (this.loss) return onReply(this.loss);
    if (this.awaiting.length === 0) this.deadline.refresh();
    if (!this.output) process.nextTick(this.flush);
    this.output += text;
    this.awaiting.push(onReply);
  }

  ask(text: string): Promise<Reply> {
    return new Promise((resolve) => this.tell(text, resolve));
  }

  /** Sends the commands without waiting between them. */
  askAll(commands: string[]): Promise<Reply[]> {
    return new Promise((resolve) => {
      const replies: Reply[] = [];
      const onReply = (reply: Reply): void => {
        if (replies.push(reply) === commands.length) resolve(replies);
      };
      for (const command of commands) this.tell(command, onReply);
    });
  }

  quit(): void {
    this.socket.write("QUIT\r\n");
    this.end("it was closed");
  }

  /** Hangs up. A message whose final dot has not gone is discarded by the server. */
  end(cause: string): void {
    if (this.loss) return;
    this.loss = { code: 0, text: cause };
    clearTimeout(this.deadline);
    this.socket.destroy();
    for (const resolve of this.awaiting.splice(0)) resolve(this.loss);
    this.onEnded();
  }

  private readonly onData = (chunk: Buffer): void => this.read(chunk.toString("latin1"));

  private readonly flush = (): void => {
    if (!this.loss) this.socket.write(this.output, "latin1");
    this.output = "";
  };

  /** A process that was stalled reads what arrived meanwhile before it gives up. */
  private expire(): void {
    const [oldest] = this.awaiting;
    if (oldest) setImmediate(() => this.awaiting[0] === oldest && this.end("timed out"));
  }

  private read(text: string): void {
    const input = this.input + text;
    const awaited = this.awaiting.length;
    let at = 0;
    for (let end; (end = input.indexOf("\n", at)) >= 0; at = end + 1) {
      const line = input.slice(at, end);
      if (line[3] === "-") this.earlierLines += line;
      else if (line.trim()) this.answer(Number(line.slice(0, 3)), line);
    }
    this.input = input.slice(at);
    if (this.alive && this.awaiting.length < awaited) this.deadline.refresh();
    if (this.input.length + this.earlierLines.length > maxReplyLength) this.end("the reply had no end");
  }

  private answer(code: number, line: string): void {
    const resolve = code >= 200 && code < 600 ? this.awaiting.shift() : undefined;
    const text = this.earlierLines + line;
    this.earlierLines = "";
    resolve?.({ code, text: code < 400 ? text : Buffer.from(text, "latin1").toString() });
    if (!resolve || code === 421) this.end("the server ended the session");
  }
}
