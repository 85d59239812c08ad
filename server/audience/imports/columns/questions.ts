// What a file leaves open is asked as a question, and each answer is a set of the import's options.
// This file is pure, so the console and the command line may use it too.
import type { Options } from "../files/options.ts";

export interface Answer {
  label: string;
  options: Options;
}

export interface Question {
  /** Names the cause, in words that suit every interface. */
  message: string;
  /** Empty if the file itself has to change, or the choices are too many to list. */
  answers: Answer[];
}

export type ColumnOption = NonNullable<Options["columns"]>[number];

function pairsOf({ columns = [], ...others }: Options): [name: string, value: string][] {
  return [
    ...Object.entries(others).map(([name, value]): [string, string] => [name, String(value)]),
    ...columns.map(({ column, target }): [string, string] => ["column", `${column}=${target}`]),
  ];
}

/** As the query of `POST /imports` takes them. */
export function asQuery(options: Options): string {
  return pairsOf(options)
    .map(([name, value]) => `${name}=${encodeURIComponent(value).replaceAll("%3D", "=")}`)
    .join("&");
}

/** As `belfry import` takes them, quoted for a shell. */
export function asFlags(options: Options): string {
  return pairsOf(options)
    .map(([name, value]) => {
      const flag = `--${name.replaceAll(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
      return `${flag} ${/^[\w.=-]+$/.test(value) ? value : `'${value.replaceAll("'", String.raw`'\''`)}'`}`;
    })
    .join(" ");
}

/** A question with its answers, as the API says it. */
export function inWords({ message, answers }: Question): string {
  return [message, ...answers.map(({ label, options }) => `${label}: set ${asQuery(options)}.`)].join(" ");
}

/** `later` wins, but what was said of other columns stays. */
export function withOptions(earlier: Options, later: Options): Options {
  const stated = Object.fromEntries(Object.entries(later).filter(([, value]) => value !== undefined));
  const columns = new Map<ColumnOption["column"], ColumnOption>();
  // Another sheet has other columns.
  const kept = later.sheet && earlier.sheet && later.sheet !== earlier.sheet ? [] : (earlier.columns ?? []);
  for (const choice of [...kept, ...(later.columns ?? [])]) {
    const merged = { ...columns.get(choice.column), ...choice };
    // The newest choice goes last, since a column may be named once by its header and once by its number.
    columns.delete(choice.column);
    columns.set(choice.column, merged);
  }
  return { ...earlier, ...stated, columns: [...columns.values()] };
}
