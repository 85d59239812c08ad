import type { Belfry, BelfryOptions } from "#e2e/belfry.ts";
import type { Sink } from "./sink/sink.ts";
import type { Targets } from "./targets.ts";
import type { Usage } from "./usage.ts";

/** What a row is given. All that it starts ends with it, or with the last row that shares its installation. */
export interface Bench {
  /** Use smaller inputs. */
  quick: boolean;
  /** How many times a row that is planned `once` should measure each figure. Other rows measure once in each turn. */
  runs: number;
  /** The checkout that is being measured. */
  folder: string;
  /** The built product with default settings, on a new Postgres of its own. */
  startBelfry(options?: BelfryOptions): Promise<Belfry>;
  /** The emulators, in a process of their own. */
  startSink(): Promise<Sink>;
  /** Makes an installation, unless an earlier row has. */
  shared<Installation>(setUp: (bench: Bench) => Promise<Installation>): Promise<Installation>;
}

/** One line of the table. */
export interface Figure {
  label: string;
  value: number;
  /** More is better only for a rate ("/s"). */
  unit: "/s" | "ms" | "s" | "MB" | "B" | "×" | "%" | "";
  targets?: Targets;
  usage?: Usage;
}

/** A wrong result throws, however fast. */
export type Row = (bench: Bench) => AsyncIterable<Figure> | Promise<Figure[]>;
