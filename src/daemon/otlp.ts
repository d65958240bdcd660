import { propagation, trace } from "@opentelemetry/api";
import { W3CTraceContextPropagator } from "@opentelemetry/core";
import { OTLPTraceExporter as JsonExporter } from "@opentelemetry/exporter-trace-otlp-http";
import { OTLPTraceExporter as ProtobufExporter } from "@opentelemetry/exporter-trace-otlp-proto";
import { detectResources, envDetector, resourceFromAttributes } from "@opentelemetry/resources";
import { BasicTracerProvider, BatchSpanProcessor } from "@opentelemetry/sdk-trace-base";
import { VERSION } from "../common/version.js";

/** The SDK reads the other `OTEL_*` variables itself. Returns the function that sends what is left. */
export function exportSpans({
  protocol = "http/json",
  propagates,
}: {
  protocol?: string;
  propagates: boolean;
}): () => Promise<void> {
  if (protocol !== "http/json" && protocol !== "http/protobuf") {
    process.emitWarning(`Pawl can't send spans by ${protocol}, and uses http/json. Name the collector's HTTP port.`);
  }
  const defaults = resourceFromAttributes({ "service.name": "pawl", "service.version": VERSION });
  const provider = new BasicTracerProvider({
    resource: defaults.merge(detectResources({ detectors: [envDetector] })),
    spanProcessors: [
      new BatchSpanProcessor(protocol === "http/protobuf" ? new ProtobufExporter() : new JsonExporter()),
    ],
  });
  trace.setGlobalTracerProvider(provider);
  if (propagates) propagation.setGlobalPropagator(new W3CTraceContextPropagator());
  // A collector that is away must not fail the daemon's stop.
  return () => provider.shutdown().catch(() => {});
}
