import { propagation, ROOT_CONTEXT, SpanKind, SpanStatusCode, trace } from "@opentelemetry/api";
import { isJsonObject } from "../common/json.js";
import { VERSION } from "../common/version.js";
import { type CallObserver, toolOf } from "../server/index.js";
import type { Metrics } from "./metrics.js";

const LONGEST_TOOL_NAME = 128;

/** Sends spans to an OTLP collector, if the environment names one. Resolves to the function that flushes them. */
export async function startTracing(env = process.env): Promise<() => Promise<void>> {
  const endpoint = env.OTEL_EXPORTER_OTLP_TRACES_ENDPOINT || env.OTEL_EXPORTER_OTLP_ENDPOINT;
  if (!endpoint || env.OTEL_SDK_DISABLED?.toLowerCase() === "true") return async () => {};
  return (await import("./otlp.js")).exportSpans();
}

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
    const pawl = (await answer.catch(() => undefined))?._meta?.pawl;
    const told = isJsonObject(pawl) ? pawl : {};
    const { outcome = "failure", code = "", run } = told as { outcome?: string; code?: string; run?: string };
    metrics.countCall({ workflow, outcome, code }, (performance.now() - startedAt) / 1000);
    if (span.isRecording()) {
      const tool = maskText(toolOf(call)).slice(0, LONGEST_TOOL_NAME);
      span.updateName(`tools/call ${tool}`).setAttributes({
        "mcp.method.name": "tools/call",
        "gen_ai.tool.name": tool,
        "pawl.workflow": workflow,
        "pawl.run": run,
        "pawl.outcome": outcome,
        "pawl.code": code || undefined,
      });
      if (outcome === "failure") span.setStatus({ code: SpanStatusCode.ERROR, message: code });
    }
    span.end();
    return answer;
  };
}
