import type { StoredRun } from "../ledger/index.js";
import { type Advance, advance, createGate, type Input, type Run } from "../states/index.js";
import { isAlive } from "./leases.js";
import { runOf } from "./records.js";
import type { Setting } from "./setting.js";

interface Occasion {
  readonly run: Run;
  /** Runs with the same owner and name are one caller's. */
  readonly caller: Pick<StoredRun, "owner" | "name">;
  readonly now: number;
  /** Whether this process may take the run's lease, and so send its calls. */
  readonly isFree: boolean;
}

/**
 * Puts an input to the gate. Few lead to a write, so facts about other runs are fetched only once the rules have asked
 * for them, and the input is judged again only if there were any.
 */
export async function judge(setting: Setting, occasion: Occasion, input: Input): Promise<Advance> {
  const { workflow, catalog, isClosing, ledger } = setting;
  const { run, now, isFree } = occasion;
  const canSend = isFree && catalog !== undefined && !isClosing;
  const runsByWrite = new Map<string, Run[]>();
  let doubts: string[] | undefined;

  for (;;) {
    let wantsDoubts = false;
    const wantedWrites = new Set<string>();
    const gate = createGate(workflow, {
      catalog,
      canSend,
      inDoubtElsewhere(key) {
        wantsDoubts ||= !doubts;
        return doubts?.includes(ledger.fingerprint(key)) ?? false;
      },
      callersOtherRuns(key) {
        if (!runsByWrite.has(key)) wantedWrites.add(key);
        return runsByWrite.get(key) ?? [];
      },
    });
    const change = advance({ gate, run, now }, input);
    if (!wantsDoubts && !wantedWrites.size) return change;

    const fetchDoubts = async () => {
      doubts = await doubtsElsewhere(setting, occasion);
      return doubts;
    };
    const fetchRuns = async (key: string) => {
      const runs = await runsSharing(setting, occasion, key);
      runsByWrite.set(key, runs);
      return runs;
    };
    const found = await Promise.all([wantsDoubts ? fetchDoubts() : [], ...[...wantedWrites].map(fetchRuns)]);
    if (found.every(({ length }) => length === 0)) return change;
  }
}

/** The fingerprints of the writes that other runs have in doubt, or had under way in a process that is gone. */
async function doubtsElsewhere({ ledger, workflow }: Setting, { run, now }: Occasion): Promise<string[]> {
  return (await ledger.openWrites(workflow.name))
    .filter(({ runId, inDoubt, lease }) => runId !== run.id && (inDoubt || !isAlive(lease, now)))
    .map(({ fingerprint }) => fingerprint);
}

async function runsSharing({ ledger, workflow }: Setting, { run, caller, now }: Occasion, key: string): Promise<Run[]> {
  const ids = await ledger.runsSharing({
    ...caller,
    workflow: workflow.name,
    fingerprint: ledger.fingerprint(key),
    now,
  });
  const stored = await Promise.all(ids.filter((id) => id !== run.id).map((id) => ledger.loadRun(id)));
  return stored.flatMap((other) => (other ? [runOf(other)] : []));
}
