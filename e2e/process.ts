import { fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { packageRoot } from "#server/platform/base/package-root.ts";

export type Variables = Record<string, string | undefined>;

/** One run of the built `belfry` command. */
export interface BelfryProcess {
  pid: number;
  /** All that it and its children have printed. */
  output(): string;
  /** Rejects if it ends without printing this. */
  printed(pattern: RegExp): Promise<RegExpExecArray>;
  /** Its exit code, or null after a signal. Resolves once its children have ended too. */
  ended: Promise<number | null>;
  /** Signals it and its workers, as a terminal would: SIGKILL crashes them, SIGSTOP freezes, SIGCONT thaws. */
  signalAll(signal: NodeJS.Signals): void;
  /** SIGTERM to it alone. */
  stop(): Promise<number | null>;
  kill(): Promise<void>;
}

const running = new Set<BelfryProcess>();
process.on("exit", () => running.forEach((belfry) => belfry.signalAll("SIGKILL")));

/** These variables, and none of the caller's own Belfry settings. */
export function environmentWith(variables: Variables): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(
    ([name]) => !/^(BELFRY_|OTEL_|DATABASE_URL$|PORT$)/.test(name),
  );
  return { ...Object.fromEntries(inherited), ...variables, NODE_ENV: "production" };
}

/** Runs `belfry ARGS`. */
export function runBelfry(
  args: string[],
  variables: Variables,
  program = join(packageRoot, "dist", "belfry.js"),
): BelfryProcess {
  const child = fork(program, args, {
    env: environmentWith(variables),
    execArgv: [],
    detached: true,
    silent: true,
  });
  const { pid, stdout, stderr } = child;
  if (!pid || !stdout || !stderr) throw new Error("Node.js could not be started.");

  let output = "";
  for (const stream of [stdout, stderr]) {
    stream.setEncoding("utf8").on("data", (text: string) => {
      output += text;
      child.emit("printed");
    });
  }
  const ended = once(child, "close").then(() => {
    running.delete(belfry);
    return child.exitCode;
  });

  const belfry: BelfryProcess = {
    pid,
    ended,
    output: () => output,
    async printed(pattern) {
      for (;;) {
        const match = pattern.exec(output);
        if (match) return match;
        if (!running.has(belfry))
          throw new Error(`belfry ${args.join(" ")} ended before ${pattern}:\n${output}`);
        await Promise.race([once(child, "printed"), ended]);
      }
    },
    signalAll(signal) {
      try {
        if (running.has(belfry)) process.kill(-pid, signal);
      } catch (error) {
        if ((error as NodeJS.ErrnoException).code !== "ESRCH") throw error;
      }
    },
    stop() {
      child.kill("SIGTERM");
      return ended;
    },
    async kill() {
      belfry.signalAll("SIGKILL");
      await ended;
    },
  };
  running.add(belfry);
  return belfry;
}
