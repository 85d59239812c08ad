import { format, stripVTControlCharacters } from "node:util";
import { createLog } from "#server/platform/base/log.ts";

type Level = "info" | "warn" | "error";

let print = (level: Level, text: string): void => console[level](text);
let printUnexpected = (error: unknown): void => console.error(error);

/** Prints a sentence of Belfry's own to whoever runs it, whatever the log level. */
export function say(sentence: string, level: Level = "info"): void {
  print(level, sentence);
}

export function sayUnexpected(error: unknown): void {
  printUnexpected(error);
}

/** For the commands that keep running. Unless a person is watching, all that the process prints is then JSON lines. */
export function printAsLog(): void {
  if (process.stdout.isTTY) return;
  const troubles = createLog("info", process.stderr);
  const logs = { info: createLog("info", process.stdout), warn: troubles, error: troubles };
  // These name addresses and settings on purpose, so they are not stripped of values.
  print = (level, text) => logs[level].child({}, { serializers: { msg: String } })[level](text);
  printUnexpected = (err) => troubles.fatal({ err }, "Belfry failed");

  // Next and Node write to the console. Below a warning it is only Next's progress, such as how long a step took.
  const forward =
    (level: Level) =>
    (...args: unknown[]): void => {
      const err = args.find((arg) => arg instanceof Error);
      const text = stripVTControlCharacters(format(...args.filter((arg) => arg !== err))).trim();
      logs[level][level]({ err }, text);
    };
  Object.assign(console, {
    log: () => undefined,
    info: () => undefined,
    warn: forward("warn"),
    error: forward("error"),
  });
  process.on("uncaughtException", (error) => {
    // Once Next has loaded, it reports these, and has chosen to go on.
    if (process.listenerCount("uncaughtException") > 1) return;
    printUnexpected(error);
    process.exit(1);
  });
}
