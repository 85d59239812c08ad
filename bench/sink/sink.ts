import { fork } from "node:child_process";
import { EventEmitter, once } from "node:events";
import { join } from "node:path";
import { build } from "esbuild";
import { until } from "#e2e/belfry.ts";
import type { ProviderType } from "#e2e/emulators/all.ts";
import type { Behaviour, ProviderBody, ReadMessage } from "#e2e/emulators/emulator.ts";
import { packageRoot } from "#server/platform/base/package-root.ts";
import { hasEverySection } from "../message.ts";
import type { Answers, Reply } from "./process.ts";
import type { Reporting } from "./reports.ts";
import type { Keeping } from "./tally.ts";

/** Whether the HTML and text between the greeting and the last line are right for the member with this index. */
export type MiddleCheck = (email: Required<Pick<ReadMessage, "html" | "text">>, index: number) => boolean;

/** Once any message has come twice or wrong, `count`, `waitFor` and `check` throw. */
export interface Sink {
  /** For `PUT /providers/{key}`. */
  provider(type: ProviderType): Promise<ProviderBody>;
  /** A device token, in which `NAME` stands for its owner's name. */
  token(type: ProviderType): Promise<string>;
  /** Makes a provider slow or broken from now on. */
  behave(type: ProviderType, behaviour: Behaviour): Promise<void>;
  /** Lets a group be sent to, or sent to again. */
  expect(group: string, keep?: Keeping): Promise<void>;
  /** How many of a group have had their message so far. */
  count(group: string): Promise<number>;
  waitFor(group: string, size: number): Promise<unknown>;
  /** Reads what was put aside, which is slow: call it once the clock has stopped. Gives the times of arrival, by index. */
  check(group: string, isRight?: MiddleCheck): Promise<number[]>;
  /** The first match in each of a group's messages, which were kept whole. */
  find(group: string, pattern: RegExp): Promise<string[]>;
  /** Has the provider tell Belfry of the delivery of each message of a group, whose envelopes are being kept. */
  reportDelivered(reporting: Reporting): Promise<void>;
  stop(): void;
}

const patienceMs = 600_000;

/** tsx gives each closure its name as it is made, which takes a fifth of the emulators' own time. A bundle does not. */
async function bundle(): Promise<string> {
  const outfile = join(packageRoot, "node_modules", ".cache", "belfry-bench", "sink.mjs");
  const entryPoints = [join(import.meta.dirname, "process.ts")];
  await build({ entryPoints, outfile, bundle: true, platform: "node", format: "esm", packages: "external" });
  return outfile;
}

let bundled: Promise<string> | undefined;

export async function startSink(): Promise<Sink> {
  // With room for the messages to die young.
  const child = fork(await (bundled ??= bundle()), { execArgv: ["--min-semi-space-size=16"] });
  const replies = new EventEmitter().setMaxListeners(0);
  child.on("message", (reply: Reply) => replies.emit(String(reply.id), reply));
  child.on("exit", (code) => code && replies.emit("error", new Error("The emulators' process failed.")));
  await once(replies, "0");
  let lastId = 0;

  async function ask<Question extends keyof Answers>(
    question: Question,
    ...values: Parameters<Answers[Question]>
  ): Promise<Awaited<ReturnType<Answers[Question]>>> {
    child.send({ id: ++lastId, question, values });
    const [{ answer, failure }] = (await once(replies, String(lastId))) as [Reply];
    if (failure !== undefined) throw new Error(failure);
    return answer as Awaited<ReturnType<Answers[Question]>>;
  }

  return {
    provider: (type) => ask("provider", type),
    token: (type) => ask("token", type),
    behave: (type, behaviour) => ask("behave", type, behaviour),
    expect: (group, keep = "nothing") => ask("expect", group, keep),
    count: (group) => ask("count", group),
    waitFor: (group, size) =>
      until(`${size} messages have arrived`, async () => (await ask("count", group)) >= size, {
        timeoutMs: patienceMs,
      }),
    async check(group, isRight = hasEverySection) {
      const { arrivals, emails } = await ask("check", group);
      for (const { index, html, text } of emails) {
        if (!isRight({ html, text }, index)) throw new Error(`${group}${index} got: ${html.slice(0, 2000)}`);
      }
      return arrivals;
    },
    find: (group, pattern) => ask("find", group, pattern.source),
    reportDelivered: (reporting) => ask("reportDelivered", reporting),
    stop: () => child.disconnect(),
  };
}
