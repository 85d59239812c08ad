// What a table of personal data declares in `tables.ts`. Where it has nothing to do, a sentence says why.
import type { z } from "zod";
import type { Sql } from "#server/platform/db/sql.ts";
import type { Ctx } from "#server/platform/runtime/context.ts";
import type { ActorCtx } from "#server/workspace/access/operation.ts";

export interface PersonalTable {
  export: Export | string;
  erase: Erasure | string;
  retention: Retention | string;
}

export interface ExportedPerson {
  id: number;
  /** With the guests who are the same person under another row. */
  ids: number[];
  addresses: string[];
  /** Each id and address by which a request could have meant them. */
  names: string[];
}

/** Some fields of a person's export, and how they are read. */
export interface Export<Fields extends z.ZodRawShape = z.ZodRawShape> {
  fields: Fields;
  read: (ctx: ActorCtx, person: ExportedPerson) => Promise<z.output<z.ZodObject<Fields>>>;
}

export function exported<Fields extends z.ZodRawShape>(
  fields: Fields,
  read: Export<Fields>["read"],
): Export<Fields> {
  return { fields, read };
}

/** The steps of an erasure, in their order, and what each knows. */
export interface ErasureSteps {
  /** The ids and addresses by which a request could have meant the people, and the numbers of their rows. */
  byName: { names: string[]; ids: number[] };
  /** Selects the ids of their notifications. */
  bySend: Sql;
  /** Selects the `notification_id` and `id` of their deliveries. */
  byDelivery: Sql;
  /** The numbers of their rows. This runs again in the second pass, and when a dormant guest is deleted. */
  byPerson: number[];
  /** The same, in the statement that deletes those rows. */
  withRecipient: number[];
  /** Their addresses that nobody else has. */
  byAddress: string[];
  /** The same, with the people whose sends were redirected there. */
  byRedirect: { addresses: string[]; ids: number[] };
  /** The numbers of their rows, an hour later and for many erasures at once. It is for scans too slow for a request. */
  inSecondPass: number[];
}

/** A condition on the rows to delete, or a change to rows that are also other people's. */
export type ErasedRows = Sql | { set: Sql; where: Sql };

export type Erasure = { [Step in keyof ErasureSteps]?: (known: ErasureSteps[Step]) => ErasedRows } & {
  /** A foreign key deletes the rows with the recipient's. */
  cascades?: true;
};

/** The steps of retention. Each gives a condition on the rows to delete. */
export interface RetentionSteps {
  /** Every minute. It is given the time. */
  expired: Date;
  /** As a day's deliveries are dropped. It is given conditions on `notification_id` and `campaign_id` for that day. */
  withDay: { ofSends: Sql; ofCampaigns: Sql };
  /** After days were dropped. It is given the lowest id that the ledger still reaches back to. */
  beforeLedger: Sql;
}

export type Retention = { [Step in keyof RetentionSteps]?: (known: RetentionSteps[Step]) => Sql } & {
  /** The table has a partition for each day, which is dropped whole. */
  partitioned?: true;
  /** Runs every minute, where expiry takes more than a `delete`. */
  expire?: (ctx: Ctx) => Promise<void>;
};

/** Expired rows are deleted this many at a time. */
export const rowsAtOnce = 5000;
