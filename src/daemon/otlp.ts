import { propagation, trace } from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { VERSION } from "../common/version.js";

/** The SDK reads its own `OTEL_*` variables. Returns the function that sends what is left. */
export function exportSpans(): () => Promise<void> {
  const defaults = resourceFromAttributes({ "service.name": "pawl", "service.version": VERSION });
  const provider = new BasicTracerProvider({
    resource: defaults.merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [new BatchSpanProcessor(new OTLPTraceExporter())],
  });
  trace.setGlobalTracerProvider(provider);
  propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  // A collector that is away must not fail the daemon's stop.
  return () => provider.shutdown().catch(() => {});
}
