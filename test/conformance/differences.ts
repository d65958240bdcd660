/** Checks that do not pass, and why a gate must differ. Without `checks`, the suite finds nothing to check. */
type Difference = { readonly reason: string; readonly checks?: readonly string[] };

const SAMPLING =
  "Pawl does not offer sampling. MCP has deprecated it, and it lets a server prompt the model past the gate.";
const ROOTS = "Pawl answers for roots itself, from the workflow. A client's own could widen a server's reach.";
const FIXED_LIST =
  "The revision forbids a list that a call changes, so Pawl lists its own three tools and not the suite's.";

const because = (reason: string, ...checks: string[]): Difference => ({ reason, checks });

/** By revision and scenario. */
export const DIFFERENCES: Record<string, Record<string, Difference[]>> = {
  "2025-11-25": {
    "tools-call-sampling": [because(SAMPLING, "tools-call-sampling")],
    "json-schema-2020-12": [
      because(
        "Pawl lists schemas in a plainer form. It joins many servers' lists, and some clients reject a list over one schema.",
        "json-schema-2020-12-$schema",
        "json-schema-2020-12-$defs",
        "sep-2106-composition-keywords-preserved",
        "sep-2106-anchor-keyword-preserved",
      ),
    ],
    "server-sse-polling": [
      {
        reason:
          "Resumable streams are optional. Pawl keeps a lost write's result in its run, for the same call made again.",
      },
    ],
  },
  "2026-07-28": {
    "server-stateless": [
      because(SAMPLING, "sep-2575-server-rejects-undeclared-capability", "sep-2575-missing-capability-http-400"),
      because(FIXED_LIST, "sep-2575-server-sends-tools-list-changed-on-subscription"),
    ],
    "json-schema-2020-12": [because(FIXED_LIST, "json-schema-2020-12-tool-found")],
    "http-custom-header-server-validation": [
      because(
        FIXED_LIST,
        "sep-2243-server-no-xmcp-tool",
        "sep-2243-server-decode-base64",
        "sep-2243-server-validate-param-match",
        "sep-2243-server-reject-invalid-param-chars",
        "sep-2243-server-reject-param-mismatch",
      ),
    ],
    "input-required-result-basic-sampling": [because(SAMPLING, "sep-2322-sampling-incomplete")],
    "input-required-result-basic-list-roots": [because(ROOTS, "sep-2322-list-roots-incomplete")],
    "input-required-result-multiple-input-requests": [
      because(`${SAMPLING} ${ROOTS}`, "sep-2322-multiple-inputs-incomplete"),
    ],
    "input-required-result-capability-check": [because(SAMPLING, "sep-2322-respect-client-capabilities")],
    "input-required-result-ignore-extra-params": [
      because(
        "The suite answers a question that it was never asked. Pawl takes an answer only with the requestState of its question.",
        "sep-2322-ignore-unexpected-params",
      ),
    ],
  },
};
