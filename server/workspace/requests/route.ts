import type { Context } from "hono";
import type { z } from "zod";
import type { ActorCtx, Operation } from "../access/operation.ts";
import type { Permission } from "../access/permissions.ts";

export interface RestEnv {
  /** `body` is the request's JSON, once it has been read. */
  Variables: { ctx: ActorCtx; body?: unknown };
}
export type RestContext = Context<RestEnv>;

export type Method = "GET" | "POST" | "PUT" | "PATCH" | "DELETE";

export interface Notes<Input = unknown, Parsed = never> {
  /** Of a success. 200 unless given, or 204 if there is no output. */
  status?: 200 | 201 | 202;
  /** What the summary and the fields' own `.describe()` leave unsaid. Backticks mark code. */
  description?: string;
  /** A whole input, with the path's parameters. */
  example?: Input;
  /**
   * A POST runs in one transaction with its Idempotency-Key. "keyFirst" is for work that a rollback cannot undo, such as
   * a call to the outside, or that must commit as it goes: the key is committed before it starts.
   */
  idempotency?: "keyFirst";
  /** What makes two requests the same, whoever sends them. Otherwise the address, the body and the caller's scopes do. */
  sameRequest?: (input: Parsed) => unknown;
}

interface Contract {
  permission: Permission | "public";
  /** The path's parameters, with the query string or the JSON body. */
  input: z.ZodType;
  /** The answer's JSON, or the media type of a download or a stream. */
  output: z.ZodType | `${string}/${string}`;
  /** The media types of a body that is a file. `input` is then the query string. */
  upload?: string[];
}

type Handler = (c: RestContext) => Promise<Response>;

/** A file that has been stored where nothing sees it. */
export interface Received {
  /** Puts it to use, and returns the answer's JSON. */
  run: (ctx: ActorCtx) => Promise<unknown>;
  /** Removes it, unless `run` has been committed. */
  discard: () => Promise<void>;
}

/** No POST can pass by its Idempotency-Key: the server runs an operation or a file under it. */
type Serving =
  | { operation: Operation }
  | { method: "POST"; receive: (c: RestContext, file: AsyncIterable<Uint8Array>) => Promise<Received> }
  | { method: "GET"; handle: Handler }
  // Sends share a commit, which stores the key of each.
  | { method: "POST"; path: "/notifications"; handle: Handler };

/** One endpoint under `/api/v1`, with all that the OpenAPI document says of it. */
export type Route = { method: Method; path: string; summary: string } & Notes & Contract & Serving;
