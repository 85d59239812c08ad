import type { Socket } from "node:net";
import type { Reply } from "./replies.ts";

const maxReplyLength = 100_000;

/** Only a refusal's words are ever shown, and they may be UTF-8. */
function replyOf(earlierLines: string, line: string): Reply {
  const code = Number(line.slice(0, 3));
  const text = earlierLines + line;
  return { code, text: code < 400 ? text : Buffer.from(text, "latin1").toString() };
}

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
  private isReading = false;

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

  /** All that is told in answer to one read, or else in one turn of the event loop, leaves in one write. */
  tell(text: string, onReply: (reply: Reply) => void): void {
    if (this.loss) return process.nextTick(onReply, this.loss);
    if (!this.isReading) {
      if (this.awaiting.length === 0) this.deadline.refresh();
      if (!this.output) process.nextTick(this.flush);
    }
    this.output += text;
    this.awaiting.push(onReply);
  }

  ask(text: string): Promise<Reply> {
    return new Promise((resolve) => this.tell(text, resolve));
  }

  /** Sends the commands without waiting between them. */
  tellAll(commands: string[], onReplies: (replies: Reply[]) => void): void {
    const replies: Reply[] = [];
    const onReply = (reply: Reply): void => {
      if (replies.push(reply) === commands.length) onReplies(replies);
    };
    for (const command of commands) this.tell(command, onReply);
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
    for (const onReply of this.awaiting.splice(0)) process.nextTick(onReply, this.loss);
    this.onEnded();
  }

  private readonly onData = (chunk: Buffer): void => this.read(chunk.toString("latin1"));

  private readonly flush = (): void => {
    if (!this.loss && this.output) this.socket.write(this.output, "latin1");
    this.output = "";
  };

  /** A process that was stalled reads what arrived meanwhile before it gives up. */
  private expire(): void {
    const [oldest] = this.awaiting;
    if (oldest) setImmediate(() => this.awaiting[0] === oldest && this.end("timed out"));
  }

  /** Takes what the server has sent. Nobody is answered until all of it is read, as it may end the session. */
  read(text: string): void {
    const input = this.input + text;
    const replies: Reply[] = [];
    let isOver = false;
    let at = 0;
    for (let end; !isOver && (end = input.indexOf("\n", at)) >= 0; at = end + 1) {
      const line = input.slice(at, end);
      if (line[3] === "-") this.earlierLines += line;
      else if (line.trim()) {
        const reply = replyOf(this.earlierLines, line);
        this.earlierLines = "";
        const isAwaited = reply.code >= 200 && reply.code < 600 && replies.length < this.awaiting.length;
        if (isAwaited) replies.push(reply);
        isOver = !isAwaited || reply.code === 421;
      }
    }
    this.input = input.slice(at);
    const answered = this.awaiting.splice(0, replies.length);
    if (isOver) this.end("the server ended the session");
    if (this.input.length + this.earlierLines.length > maxReplyLength) this.end("the reply had no end");
    if (replies.length === 0) return;

    if (this.alive) this.deadline.refresh();
    this.isReading = true;
    for (const [index, reply] of replies.entries()) answered[index]?.(reply);
    this.isReading = false;
    this.flush();
  }
}
