/** The folders that each folder of `src/` may import, beside `common`. `cli` may import any, and none may import it. */
const mayImport = {
  common: [],
  workflow: [],
  redact: [],
  stdio: [],
  states: ["workflow"],
  tools: ["workflow", "redact", "stdio"],
  ledger: ["redact"],
  runs: ["workflow", "states", "redact", "tools", "ledger"],
  server: ["workflow", "states", "runs", "stdio"],
  minions: ["workflow", "states", "runs"],
  analysis: ["workflow", "states"],
  setup: ["workflow", "redact", "tools"],
  protected: ["workflow", "ledger", "setup"],
  hooks: ["workflow", "states", "redact", "ledger", "runs", "setup", "protected"],
  operator: ["workflow", "states", "redact", "ledger", "runs", "analysis"],
  app: ["workflow", "redact", "tools", "ledger", "runs", "minions", "protected"],
  daemon: ["workflow", "states", "redact", "ledger", "runs", "operator", "server", "minions", "app"],
  terminal: ["operator"],
  tui: ["operator", "terminal"],
};

/** The layers of the gate. Each imports only those before it. */
const gateLayers = ["model", "never-twice", "policy", "teardown", "transitions", "execution", "drivers"];

const tests = "\\.test\\.ts$";

export default {
  forbidden: [
    ...Object.entries(mayImport).map(([folder, allowed]) => ({
      name: `${folder}-imports`,
      severity: "error",
      from: { path: `^src/${folder}/`, pathNot: tests },
      to: { path: "^src/[^/]+/", pathNot: `^src/(${[folder, "common", ...allowed].join("|")})/` },
    })),
    ...gateLayers.map((layer, index) => ({
      name: `${layer}-layer`,
      severity: "error",
      from: { path: `^src/states/${layer}` },
      to: { path: "^src/states/", pathNot: `^src/states/(${gateLayers.slice(0, index + 1).join("|")})` },
    })),
    {
      name: "policy-changes-nothing",
      comment: "Only a Draft can change a run.",
      severity: "error",
      from: { path: "^src/states/policy/" },
      to: { path: "^src/states/model/draft" },
    },
    {
      name: "states-is-pure",
      comment: "The gate does no I/O and reads no clock, so that replay and proof can drive it alone.",
      severity: "error",
      from: { path: "^src/states/", pathNot: tests },
      to: { path: "^(node:)?(fs|net|http|https|child_process|os|crypto|timers)(/|$)|^src/common/clock" },
    },
    {
      name: "sdk-behind-adapters",
      comment: "Only the two sdk/ folders know the MCP SDK, so that replacing a version of it touches nothing else.",
      severity: "error",
      from: { path: "^src/", pathNot: ["^src/(server|tools)/sdk/", tests] },
      to: { path: "@modelcontextprotocol/" },
    },
    {
      name: "no-cycles",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
  ],
  // Imports of types count too: an SDK's type ties a file to it as much as its code does.
  options: {
    tsPreCompilationDeps: true,
    doNotFollow: { path: "node_modules" },
    tsConfig: { fileName: "tsconfig.json" },
  },
};
