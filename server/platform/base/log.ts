import { type DestinationStream, type Logger, pino } from "pino";

export type Log = Logger;

/** Postgres, Prisma and parsers quote the values they choke on, unescaped. So all from the first quote on goes. */
function withoutValues(text: unknown): string {
  return String(text)
    .slice(0, 500)
    .replace(/(?:["`«„“{<]|(?<!\w)')[^]*/, "[hidden]")
    .replaceAll(/\S*(?:@|%40)\S*|\+?\d{7,}/g, "[hidden]");
}

/** The rest of an error may hold addresses or secrets. */
function describeError(
  error: Error & Partial<Record<"code" | "table" | "column" | "constraint", string>>,
): object {
  const { name, code, table, column, constraint, stack = "" } = error;
  // Anything can be thrown.
  const message = error instanceof Error ? error.message : String(error);
  const frames = stack
    .replace(message, "")
    .split("\n")
    .filter((line) => /^ {4}at .*:\d+:\d+\)?$/.test(line));
  return { name, code, table, column, constraint, message: withoutValues(message), stack: frames.join("\n") };
}

/** JSON lines. What is not Belfry's own wording goes in `err` or `reason`, which are stripped of values. */
export function createLog(level: string, destination?: DestinationStream): Log {
  return pino(
    {
      level,
      timestamp: pino.stdTimeFunctions.isoTime,
      formatters: { level: (label) => ({ level: label }) },
      // Where a line has no message, pino gives it the error's.
      serializers: { err: describeError, reason: withoutValues, msg: withoutValues },
    },
    destination,
  );
}
