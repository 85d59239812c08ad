export const errorStatuses = {
  bad_request: 400,
  unauthorized: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  approval_required: 409,
  confirmation_required: 409,
  idempotency_in_progress: 409,
  too_large: 413,
  invalid: 422,
  idempotency_mismatch: 422,
  rate_limited: 429,
  internal: 500,
  unavailable: 503,
} as const;

export type ErrorCode = keyof typeof errorStatuses;

export interface FieldProblem {
  /** A dotted path into the input, such as `to.email`. */
  field: string;
  message: string;
}

/** The one error Belfry throws on purpose: a stable code, and a sentence that says what to do next. */
export class BelfryError extends Error {
  override readonly name = "BelfryError";
  readonly code: ErrorCode;
  readonly details: FieldProblem[] | undefined;
  /** For `Retry-After`, if waiting can help. */
  retryAfterSeconds = 1;

  constructor(code: ErrorCode, message: string, details?: FieldProblem[]) {
    super(message);
    this.code = code;
    this.details = details;
  }

  get status(): (typeof errorStatuses)[ErrorCode] {
    return errorStatuses[this.code];
  }
}

export function invalidField(field: string, message: string): BelfryError {
  return new BelfryError("invalid", `${field}: ${message}`, [{ field, message }]);
}

export function conflict(message: string): BelfryError {
  return new BelfryError("conflict", message);
}

export function forbidden(message: string): BelfryError {
  return new BelfryError("forbidden", message);
}

export function keyTaken(what: string): BelfryError {
  const message = `Another ${what} has this key.`;
  return new BelfryError("conflict", message, [{ field: "key", message }]);
}

export function notFound(what: string, id: string | number): BelfryError {
  return new BelfryError("not_found", `There is no ${what} "${id}".`);
}

/** Undefined if `read` throws, as a parser does that is given something else. */
export function unlessThrows<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
