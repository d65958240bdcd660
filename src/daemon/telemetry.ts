import { propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { isJsonObject } from "../common/json.js";
import { INTERNAL_ERROR } from "../common/json-rpc.js";
import { VERSION } from "../common/version.js";
import { type CallObserver, toolOf } from "../server/index.js";
import type { Metrics } from "./metrics.js";

const LONGEST_TOOL_NAME = 128;

/** How a call ended, in the terms of the semantic conventions for MCP. */
type Ending = { pawl?: unknown; errorType?: string; rpcCode?: string };

/** Sends spans to an OTLP collector, if the environment asks for that. Resolves to the function that flushes them. */
export async function startTracing(): Promise<() => Promise<void>> {
  const exporters = listIn("OTEL_TRACES_EXPORTER");
  const hasEndpoint = settingOf("OTEL_EXPORTER_OTLP_TRACES_ENDPOINT") || settingOf("OTEL_EXPORTER_OTLP_ENDPOINT");
  const isWanted = exporters ? exporters.includes("otlp") : hasEndpoint;
  if (!isWanted || settingOf("OTEL_SDK_DISABLED") === "true") return async () => {};
  return (await import("./otlp.js")).exportSpans({
    protocol: settingOf("OTEL_EXPORTER_OTLP_TRACES_PROTOCOL") ?? settingOf("OTEL_EXPORTER_OTLP_PROTOCOL"),
    propagates: listIn("OTEL_PROPAGATORS")?.includes("tracecontext") ?? true,
  });
}

/** OpenTelemetry reads an empty variable as unset, and its keywords in any case. */
const settingOf = (name: string) => process.env[name]?.trim().toLowerCase() || undefined;
const listIn = (name: string) => settingOf(name)?.split(/\s*,\s*/);

/** Counts each call, and gives it a span. With no tracing set up, the caller's trace context goes on unchanged. */
export function observeCalls(workflow: string, metrics: Metrics, maskText: (text: string) => string): CallObserver {
  const tracer = trace.getTracer("pawl", VERSION);
  return async (call, proceed) => {
    const startedAt = performance.now();
    const parent = propagation.extract(ROOT_CONTEXT, call.meta ?? {});
    const span = tracer.startSpan("tools/call", { kind: SpanKind.SERVER }, parent);
    const meta = { ...call.meta };
    propagation.inject(trace.setSpan(parent, span), meta);

    const answer = proceed(meta.traceparent ? { ...call, meta } : call);
    const { pawl, errorType, rpcCode } = await answer.then(
      (result): Ending => ({ pawl: result._meta?.pawl, errorType: result.isError ? "tool_error" : undefined }),
      (error): Ending => {
        const rpcCode = String(Number.isSafeInteger(error?.code) ? error.code : INTERNAL_ERROR);
        return { errorType: rpcCode, rpcCode };
      },
    );
    const told = isJsonObject(pawl) ? pawl : {};
    const { outcome = "failure", code = "", run } = told as { outcome?: string; code?: string; run?: string };
    metrics.countCall({ workflow, outcome, code }, (performance.now() - startedAt) / 1000);
    if (span.isRecording()) {
      const tool = maskText(toolOf(call)).slice(0, LONGEST_TOOL_NAME);
      span.updateName(`tools/call ${tool}`).setAttributes({
        "mcp.method.name": "tools/call",
        "gen_ai.operation.name": "execute_tool",
        "gen_ai.tool.name": tool,
        "error.type": errorType,
        "rpc.response.status_code": rpcCode,
        "pawl.workflow": workflow,
        "pawl.run": run,
        "pawl.outcome": outcome,
        "pawl.code": code || undefined,
      });
      if (errorType) span.setStatus({ code: SpanStatusCode.ERROR, message: code });
    }
    span.end();
    return answer;
  };
}
