import { expect, it, onTestFinished } from "vitest";
import { startReceiver } from "#server/insight/webhooks/testing.ts";
import { until } from "./belfry.ts";
import { isIdle } from "./ledger.ts";
import { belfryForTest } from "./testing.ts";

it("continues the caller's trace from the web process to the worker's call", async () => {
  const collector = await startReceiver();
  onTestFinished(collector.close);
  const belfry = await belfryForTest({ env: { OTEL_EXPORTER_OTLP_ENDPOINT: collector.url } });
  const [traceId, callersSpan] = ["4bf92f3577b34da6a3ce929d0e0e4736", "00f067aa0ba902b7"];
  const email = { subject: "Welcome", html: "<p>Hello</p>" };
  await belfry.api("PUT", "/templates/welcome", { category: "transactional", content: { en: { email } } });
  const body = { template: "welcome", to: { email: "ada@example.com" } };
  await belfry.api("POST", "/notifications", body, { traceparent: `00-${traceId}-${callersSpan}-01` });
  await until("it is sent", () => isIdle(belfry));
  await belfry.main.stop();

  const exports = collector.received.map((request) => request.body);
  const spans = exports
    .flatMap((text) => JSON.parse(text).resourceSpans[0].scopeSpans[0].spans)
    .toSorted((a, b) => a.name.localeCompare(b.name));
  expect(spans).toMatchObject([
    { name: "accept", traceId, parentSpanId: callersSpan },
    { name: "send email", traceId, parentSpanId: spans[0].spanId },
  ]);
  expect(exports.join()).not.toMatch(/ada@|Hello/);
});
