import { limits } from "./vocabulary.ts";

export interface RawRow {
  /** As a spreadsheet shows it: the first row is 1, and empty ones count. */
  row: number;
  cells: string[];
  /** Why it could not be split into cells. */
  fault?: string;
  /** The cells that a workbook holds as numbers with a fraction, whose point is therefore the decimal one. */
  fractions?: number[];
}

export interface Rows {
  rows: RawRow[];
  /** How much of the sheet has been read, from 0 to 1. */
  progress: number;
}

/** A table of text, which can be read any number of times. A CSV file is one; a workbook has several. */
export interface Sheet {
  name: string | null;
  read(): AsyncGenerator<Rows>;
  /** Throws if the sheet fails its checksum, where it has one. */
  verify?(): Promise<void>;
  /** For a text file: the first line, within so many bytes, that is not UTF-8 though nothing says so. */
  findUnreadable?(bytes: number): Promise<number | undefined>;
  /** For a text file: whether any cell may run over several lines. It is much quicker than reading the rows. */
  mayJoinLines?(): Promise<boolean>;
}

export const rowTooLong = `The row is longer than ${limits.rowCharacters.toLocaleString("en")} characters.`;

/** What stands for bytes that are not text, NUL included, since Postgres cannot store that. */
export const unreadable = "\uFFFD";
