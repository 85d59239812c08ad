import {
  type ClientHttp2Session,
  connect,
  constants,
  type OutgoingHttpHeaders,
  type Settings,
} from "node:http2";
import { type Deadline, startDeadline } from "../../adapter/deadline.ts";
import { answerOf, type Exchange, noAnswer } from "../../adapter/http.ts";

/** Apple wants connections kept open, and one that a router has silently dropped would leave a send in doubt. */
const pingEveryMs = 30_000;
const maxAnswerChunks = 16;

export interface Http2Client {
  /** Never rejects. The server acts on the request at most once. */
  request(headers: OutgoingHttpHeaders, body: string, impatient?: boolean): Promise<Exchange>;
  close(): void;
}

interface Call {
  headers: OutgoingHttpHeaders;
  body: string;
  deadline: Deadline;
  settle(exchange: Exchange): void;
  /** What its deadline does, which depends on how far it has come. */
  giveUp(cause: string): void;
  refusedBefore?: true;
}

/** One connection. */
interface Line {
  session: ClientHttp2Session;
  /** Zero until the server's settings arrive. Apple allows one until it has seen a good token. */
  maxStreams: number;
  streams: number;
  used: boolean;
  /** From a GOAWAY: the server has not acted on any later stream. */
  lastStreamId: number;
  fault?: string;
}

/** Calls wait here and not inside the session, so that one that times out is known never to have left. */
export function createHttp2Client(origin: string, timeoutSeconds: number): Http2Client {
  const waiting = new Set<Call>();
  const sessions = new Set<ClientHttp2Session>();
  let current: Line | undefined;

  function failWaiting(cause: string): void {
    for (const call of waiting) call.settle(noAnswer(false, cause));
    waiting.clear();
  }

  /** It takes no more calls, and ends with the last of its own. */
  function retire(line: Line): void {
    if (line.streams === 0) line.session.destroy();
    if (current !== line) return;
    current = undefined;
    if (line.used) startWaiting();
    else failWaiting(line.fault ?? "connection lost");
  }

  function keepAlive(session: ClientHttp2Session): void {
    let answered = true;
    const timer = setInterval(() => {
      if (!answered || session.destroyed) return session.destroy();
      answered = false;
      session.ping(() => (answered = true));
    }, pingEveryMs).unref();
    session.once("close", () => clearInterval(timer));
  }

  function dial(): Line {
    const session = connect(origin);
    const line: Line = { session, maxStreams: 0, streams: 0, used: false, lastStreamId: Infinity };
    sessions.add(session);
    keepAlive(session);
    session.on("remoteSettings", ({ maxConcurrentStreams = Infinity }: Settings) => {
      line.maxStreams = maxConcurrentStreams;
      startWaiting();
    });
    session.on("goaway", (_code, lastStreamId: number) => {
      line.lastStreamId = lastStreamId;
      retire(line);
    });
    session.on("error", (error: NodeJS.ErrnoException) => (line.fault = error.code));
    session.once("close", () => {
      sessions.delete(session);
      retire(line);
    });
    return line;
  }

  function start(line: Line, call: Call): void {
    const stream = line.session.request(call.headers);
    const chunks: Buffer[] = [];
    let answer: (() => Exchange) | undefined;
    let ended = false;
    line.streams++;
    line.used = true;
    call.deadline.left();

    function end(cause: string): void {
      if (ended) return;
      ended = true;
      line.streams--;
      const refused =
        stream.rstCode === constants.NGHTTP2_REFUSED_STREAM || Number(stream.id) > line.lastStreamId;
      if (answer) call.settle(answer());
      else if (!refused) call.settle(noAnswer(true, cause));
      else if (call.refusedBefore) call.settle(noAnswer(false, "the server refused the stream"));
      else wait(Object.assign(call, { refusedBefore: true }));
      if (current !== line) retire(line);
      startWaiting();
    }

    call.giveUp = (cause) => {
      // The whole connection may be dead.
      retire(line);
      end(cause);
      stream.close(constants.NGHTTP2_CANCEL);
    };
    stream.on("response", (headers) => (answer = () => answerOf(headers[":status"] ?? 0, headers, chunks)));
    stream.on("data", (chunk: Buffer) => chunks.length < maxAnswerChunks && chunks.push(chunk));
    stream.on("error", (error: NodeJS.ErrnoException) => end(error.code ?? "connection lost"));
    stream.on("close", () => end("connection lost"));
    stream.end(call.body);
  }

  function startWaiting(): void {
    for (const call of waiting) {
      const line = (current ??= dial());
      // A session that is ending has yet to say so, and then passes its calls on.
      if (line.streams >= line.maxStreams || line.session.closed || line.session.destroyed) return;
      waiting.delete(call);
      start(line, call);
    }
  }

  function wait(call: Call): void {
    waiting.add(call);
    call.giveUp = (cause) => {
      if (!waiting.delete(call)) return;
      call.settle(noAnswer(false, cause));
      if (current?.streams === 0) retire(Object.assign(current, { fault: cause }));
    };
  }

  return {
    request: (headers, body, impatient) =>
      new Promise((resolve) => {
        const deadline = startDeadline(timeoutSeconds, impatient, (cause) => call.giveUp(cause));
        const settle = (exchange: Exchange): void => {
          deadline.clear();
          call.giveUp = () => {};
          resolve(exchange);
        };
        const call: Call = { headers, body, deadline, settle, giveUp: () => {} };
        wait(call);
        startWaiting();
      }),
    close() {
      failWaiting("closed");
      for (const session of sessions) session.destroy();
    },
  };
}
