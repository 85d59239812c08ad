import { randomBytes, randomUUID } from "node:crypto";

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

/** Something that has happened in a trace. Times are milliseconds since 1970. */
export interface Span {
  name: string;
  kind: "producer" | "client";
  traceId: string;
  /** Random, unless another process must be able to name it as a parent. */
  id?: string;
  parentId?: string;
  startedAt: number;
  endedAt: number;
  attributes: Record<string, string | number>;
  failed?: boolean;
}

/** Undefined unless tracing is on, so `reportSpan?.({…})` costs nothing without it. */
export let reportSpan: ((span: Span) => void) | undefined;

/** The span in which a row was made has that row's id, so a worker can name it with nothing stored. */
export function spanIdOf(rowId: number): string {
  return rowId.toString(16).padStart(16, "0");
}

/** Exports spans as OpenTelemetry's own variables say. Returns what sends the last of them. */
export async function startTracing(): Promise<() => Promise<void>> {
  const [api, sdk, { OTLPTraceExporter }, { detectResources, envDetector, resourceFromAttributes }] =
    await Promise.all([
      import("@opentelemetry/api"),
      import("@opentelemetry/sdk-trace-base"),
      import("@opentelemetry/exporter-trace-otlp-http"),
      import("@opentelemetry/resources"),
    ]);
  let current: Span;
  const provider = new sdk.BasicTracerProvider({
    resource: resourceFromAttributes({ "service.name": "belfry" }).merge(
      detectResources({ detectors: [envDetector] }),
    ),
    spanProcessors: [new sdk.BatchSpanProcessor(new OTLPTraceExporter())],
    idGenerator: {
      generateTraceId: () => current.traceId,
      generateSpanId: () => current.id ?? randomBytes(8).toString("hex"),
    },
  });
  const tracer = provider.getTracer("belfry");
  const kinds = { producer: api.SpanKind.PRODUCER, client: api.SpanKind.CLIENT };

  reportSpan = (span) => {
    const { name, kind, traceId, parentId, startedAt, endedAt, attributes, failed } = (current = span);
    const sampled = { traceId, traceFlags: api.TraceFlags.SAMPLED };
    const root = api.ROOT_CONTEXT;
    const parent = parentId ? api.trace.setSpanContext(root, { ...sampled, spanId: parentId }) : root;
    tracer
      .startSpan(name, { kind: kinds[kind], startTime: startedAt, attributes }, parent)
      .setStatus({ code: failed ? api.SpanStatusCode.ERROR : api.SpanStatusCode.UNSET })
      .end(endedAt);
  };
  return () => provider.shutdown().catch(() => {});
}
