import { type ChildProcess, fork } from "node:child_process";
import { once } from "node:events";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import pLimit from "p-limit";
import { packageRoot } from "./package-root.ts";

const idleMs = 20_000;

interface Limits {
  /** For one answer. */
  longestMs: number;
  heapMegabytes: number;
}

export type Reply<Answer> = { answer: Answer } | { failure: "time" | "memory" };

/**
 * A process for work that would hold up this one. It answers one message at a time, is started when it is first
 * needed, and ends when it is idle.
 */
export class Subprocess {
  private readonly queue = pLimit(1);
  private readonly name: string;
  private readonly limits: Limits;
  private child: ChildProcess | undefined;
  private idleTimer: NodeJS.Timeout | undefined;

  /** `name` is that of an entry point in `bin/`. */
  constructor(name: string, limits: Limits) {
    this.name = name;
    this.limits = limits;
  }

  get waiting(): number {
    return this.queue.pendingCount;
  }

  ask<Answer>(message: object): Promise<Reply<Answer>> {
    return this.queue(async () => {
      clearTimeout(this.idleTimer);
      const child = (this.child ??= this.start());
      const answered = new AbortController();
      try {
        child.send(message);
        return await Promise.race([
          once(child, "message", answered).then(([answer]) => ({ answer: answer as Answer })),
          sleep(this.limits.longestMs, undefined, answered).then((): Reply<Answer> => {
            this.end(child);
            return { failure: "time" };
          }),
          once(child, "exit", answered).then(([, signal]): Reply<Answer> => {
            if (signal === "SIGABRT") return { failure: "memory" };
            throw new Error(`The ${this.name} has ended.`);
          }),
        ]);
      } finally {
        answered.abort();
        this.idleTimer = setTimeout(() => this.end(child), idleMs).unref();
      }
    });
  }

  private start(): ChildProcess {
    // Tests run the source, not the bundle.
    const [entry, ...flags] = import.meta.url.endsWith(".ts")
      ? [`bin/${this.name}.ts`, "--import=tsx"]
      : [`dist/${this.name}.js`];
    const child = fork(join(packageRoot, entry), {
      cwd: packageRoot,
      execArgv: [...flags, `--max-old-space-size=${this.limits.heapMegabytes}`],
      serialization: "advanced",
      stdio: ["ignore", "ignore", "inherit", "ipc"],
    });
    child.on("error", () => this.end(child)).on("exit", () => this.end(child));
    child.unref();
    child.channel?.unref();
    return child;
  }

  private end(child: ChildProcess): void {
    if (this.child === child) this.child = undefined;
    child.kill("SIGKILL");
  }
}

/** The other end. It ends with its parent, when the channel between them closes. */
export function answerParent(answer: (message: never) => unknown): void {
  // Ctrl-C reaches every process of the group, and the parent still wants the answer that is under way.
  for (const signal of ["SIGINT", "SIGTERM"]) process.on(signal, () => {});
  process.on("message", (message) => {
    // The callback takes the error of a parent that has gone meanwhile.
    void Promise.resolve(answer(message as never)).then((reply) => process.send?.(reply, () => {}));
  });
}
