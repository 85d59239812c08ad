import { setTimeout as sleep } from "node:timers/promises";
import type { Log } from "../../base/log.ts";
import { ConnectionFailure, outageOf } from "../outage.ts";
import { endBackends, readBackends } from "./backends.ts";
import type { Backend, Connection } from "./connection.ts";

// No time limit can tell a silent connection from a long statement, so the database is asked, through another
// connection. If its end is waiting for ours while ours is waiting for it, what lies between them has failed.

const tickMs = 500;
/** Both must be short, so that a worker's lease outlasts the loss of the connection that was renewing it. */
const suspectAfterMs = 1000;
const confirmAfterMs = 1000;
const askAgainMs = 3000;
const askForMs = 4000;
/** How long a statement waits while the database says nothing of it: if it has never answered, and if it has. */
const patienceMs = { unreachable: 10_000, reachable: 30_000 };
/** A large statement is given time to travel, during which the database does wait for us. */
const slowestBytesPerMs = 250;
const longestUploadMs = 30_000;
/** Finds the silent among connections that only listen, and keeps firewalls from forgetting the others. */
const pingAfterMs = 10_000;

/** What fails the statements of a connection that is given up. */
export class Silence extends ConnectionFailure {}

/** A time during which a connection has waited and heard nothing. */
interface Wait {
  /** From when the database owes an answer, or last said that it was working on one. */
  since: number;
  askAt: number;
  patienceMs: number;
  asked?: true;
  stalled?: boolean;
}

interface Watched {
  bytesRead: number;
  heardAt: number;
  wait?: Wait;
}

/** Returns what puts a connection under watch. One that goes silent is closed, which fails its statements. */
export function createWatch(open: () => Promise<Connection>, log?: Log): (connection: Connection) => void {
  const watched = new Map<Connection, Watched>();
  /** Opened to ask through, and closed when there is nothing more to ask. */
  const witnesses = new Set<Connection>();
  /** The far ends of connections that were given up. They are ended once the database can be reached. */
  const orphans = new Map<Backend, number>();
  /** Counted in ticks, so that time during which this process stood still is held against nobody. */
  let now = 0;
  let timer: NodeJS.Timeout | undefined;
  let asking = false;

  const isFree = (one: Connection): boolean =>
    !one.waiting && !one.closing && one.getTransactionStatus() === "I";

  function freshest(): Connection | undefined {
    const free = [...watched].filter(([one]) => isFree(one));
    return free.toSorted(
      ([a, x], [b, y]) => +witnesses.has(b) - +witnesses.has(a) || y.heardAt - x.heardAt,
    )[0]?.[0];
  }

  function beginWait(connection: Connection): Wait {
    const since =
      now + Math.min(Math.floor(connection.bytesSent / slowestBytesPerMs / tickMs) * tickMs, longestUploadMs);
    return { since, askAt: since + suspectAfterMs, patienceMs: patienceMs.unreachable };
  }

  function ping(connection: Connection, state: Watched): void {
    connection.query("select").catch(() => {});
    state.wait = beginWait(connection);
  }

  /** Asks through a connection that is there, and through a new one if that is slow too. */
  async function ask<Answer>(question: (through: Connection) => Promise<Answer>): Promise<Answer> {
    const done = new AbortController();
    const { signal } = done;
    const sibling = freshest();
    const anew = async (): Promise<Answer> => {
      if (sibling) await sleep(tickMs, undefined, { signal });
      const witness = await open();
      witnesses.add(witness);
      return question(witness);
    };
    const first = sibling && question(sibling);
    if (sibling) Object.assign(watched.get(sibling) ?? {}, { wait: beginWait(sibling) });
    const second = anew();
    const late = sleep(askForMs, undefined, { signal }).then(() => {
      throw new ConnectionFailure("The database did not answer.");
    });
    try {
      return await Promise.race([first ? Promise.any([first, second]) : second, late]);
    } catch (error) {
      // The new connection's failure, if it has failed by now, says whether the server is there.
      return await Promise.race([second, Promise.resolve().then(() => Promise.reject(error))]);
    } finally {
      done.abort();
    }
  }

  async function endOrphans(): Promise<void> {
    const ending = [...orphans.keys()];
    const backends = [...orphans].map(([backend, at]) => ({ ...backend, quietMs: performance.now() - at }));
    const mayWorkLater = await ask((through) => endBackends(through, backends)).then(
      () => false,
      (error: unknown) => error instanceof ConnectionFailure,
    );
    if (!mayWorkLater) for (const backend of ending) orphans.delete(backend);
  }

  function disown({ backend }: Connection): void {
    if (backend) orphans.set(backend, performance.now() - confirmAfterMs / 2);
  }

  function giveUp(connections: Connection[]): void {
    log?.warn({ connections: connections.length }, "Closed database connections that had gone silent");
    for (const connection of connections) {
      watched.delete(connection);
      connection.socket.destroy(new Silence("The connection to the database went silent."));
    }
  }

  async function inquire(suspects: [Connection, Wait][]): Promise<void> {
    const backends = suspects.flatMap(([{ backend }]) => backend ?? []);
    const answer = ask((through) => readBackends(through, backends));
    // Others may have been cut with it, and each would otherwise be found only by the statement that it failed.
    if (suspects.some(([, wait]) => !wait.asked))
      for (const [other, state] of watched) if (isFree(other)) ping(other, state);
    const stateOf = await answer.catch((error: unknown) =>
      outageOf(error) === "unreachable" ? undefined : () => "hidden" as const,
    );

    const stalled: Connection[] = [];
    let confirmed = false;
    for (const [connection, wait] of suspects) {
      const state = watched.get(connection);
      if (state?.wait !== wait || state.bytesRead !== connection.socket.bytesRead) continue;
      const found = stateOf?.(connection.backend?.pid ?? 0);
      if (found === "stalled") stalled.push(connection);
      // Once is not proof, since the answer may have been on its way.
      if (found === "stalled" && wait.stalled) confirmed = true;
      if (found === "working") wait.since = now;
      if (found) wait.patienceMs = patienceMs.reachable;
      wait.askAt = now + (found === "working" || found === "hidden" ? askAgainMs : confirmAfterMs);
      wait.stalled = found === "stalled";
      wait.asked = true;
    }
    if (!confirmed) return;
    for (const connection of stalled) disown(connection);
    // First, so that nothing which was sent can take effect after its sender has been told that it failed.
    await endOrphans();
    giveUp(stalled);
  }

  function observe(connection: Connection, state: Watched): void {
    const { bytesRead } = connection.socket;
    if (bytesRead !== state.bytesRead) Object.assign(state, { bytesRead, heardAt: now, wait: undefined });
    if (connection.waiting) state.wait ??= beginWait(connection);
    else if (connection.closing) {
      // A goodbye waits for the other end to close, which a silent one never does.
      state.wait ??= beginWait(connection);
      if (now >= state.wait.askAt) connection.socket.destroy();
    } else if (isFree(connection) && now - state.heardAt >= pingAfterMs) ping(connection, state);
    else state.wait = undefined;
  }

  function tick(): void {
    now += tickMs;
    const suspects: [Connection, Wait][] = [];
    const lost: Connection[] = [];
    for (const [connection, state] of watched) {
      observe(connection, state);
      const { wait } = state;
      if (!wait || !connection.waiting) continue;
      if (now - wait.since >= wait.patienceMs) lost.push(connection);
      else if (connection.backend && (wait.asked || now >= wait.askAt)) suspects.push([connection, wait]);
    }
    for (const connection of lost) disown(connection);
    if (lost.length > 0) giveUp(lost);
    if (asking) return;

    const due = suspects.some(([, wait]) => now >= wait.askAt);
    if (due || (orphans.size > 0 && freshest())) {
      asking = true;
      void (due ? inquire(suspects) : endOrphans()).finally(() => (asking = false));
    } else if (suspects.length === 0) {
      for (const witness of witnesses) void witness.end();
      witnesses.clear();
    }
  }

  return (connection) => {
    watched.set(connection, { bytesRead: connection.socket.bytesRead, heardAt: now });
    timer ??= setInterval(tick, tickMs).unref();
    connection.once("end", () => {
      watched.delete(connection);
      if (watched.size > 0) return;
      clearInterval(timer);
      timer = undefined;
    });
  };
}
