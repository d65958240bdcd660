export { replayLines } from "./from-file.js";
export { episodeOfRun, type RecordedRun } from "./from-ledger.js";
export { replayRuns } from "./replay-runs.js";
export { Replayer } from "./replayer.js";
export { lineOfRule } from "./rule-lines.js";
export { CHANGES, type Change, countsOf, type Group, Summary, type Tally } from "./summary.js";
export type { Verdicts } from "./verdicts.js";
