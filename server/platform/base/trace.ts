import { randomUUID } from "node:crypto";

/** 32 hex digits, as W3C Trace Context asks. */
export function newTraceId(): string {
  return randomUUID().replaceAll("-", "");
}

/** Reads a W3C `traceparent` header. A malformed one is ignored, as that standard asks. */
export function readTrace(traceparent: string | undefined): { traceId?: string; parentSpanId?: string } {
  const [, traceId, parentSpanId] =
    /^(?!ff)[\da-f]{2}-(?!0{32})([\da-f]{32})-([\da-f]{16})-[\da-f]{2}/.exec(traceparent ?? "") ?? [];
  return { traceId, parentSpanId };
}
