import Big from "big.js";
import type { StoredRun } from "../ledger/index.js";
import { type Advance, advance, createGate, type Input, type Run } from "../states/index.js";
import { serversOf } from "../workflow/index.js";
import type { Context } from "./context.js";
import { MARKS_UNREAD, type MarksByConversation, readMarks } from "./conversations.js";
import { isAlive } from "./leases.js";
import { presentation } from "./presentation.js";
import { readHistory, runOf } from "./records.js";

interface LoadedRun extends Pick<StoredRun, "owner" | "name" | "step"> {
  readonly run: Run;
  readonly now: number;
  /** Whether this process may take the run's lease, and so send its calls. */
  readonly mayTakeLease: boolean;
}

export interface Change extends Advance {
  /** The marks that it was judged on. */
  readonly conversationMarks: MarksByConversation;
  /** The start of a server that a step needs. The step has been left due. */
  readonly awaitedStart: Promise<void> | undefined;
}

/**
 * Calls `advance`, and supplies the facts from outside the run that the gate asks for. Few inputs need any, so each
 * fact is a list that is first taken to be empty. Those asked for are then loaded, and if one has items, the gate is
 * asked again. It is also asked again, with no right to send, if it came to a step whose server is still starting.
 */
export async function advanceWithFacts(context: Context, loadedRun: LoadedRun, given: Input): Promise<Change> {
  const { workflow, ledger, toolbox } = context;
  const { run, step: lastStep, now, mayTakeLease } = loadedRun;
  const input = given.type === "rollback" ? { ...given, history: await readHistory(ledger, run.id), lastStep } : given;
  const joining = "conversation" in input ? input.conversation : undefined;
  // A run that has just been loaded may not fit the workflow, and must then be left as it is.
  const needsMarks = input.type !== "loaded" && workflow.marks.length > 0;
  const conversationMarks = needsMarks ? await readMarks(context, run, joining) : MARKS_UNREAD;
  const loaded = new Map<string, unknown[]>();
  const loading: (() => Promise<number>)[] = [];
  let awaitedStart: Promise<void> | undefined;

  function fact<Item>(name: string, load: () => Promise<Item[]>): Item[] {
    if (!loaded.has(name)) {
      loaded.set(name, []);
      loading.push(async () => {
        const items = await load();
        loaded.set(name, items);
        return items.length;
      });
    }
    return loaded.get(name) as Item[];
  }

  for (;;) {
    const { catalog, isClosing } = context;
    const { mask, cockpitUrl } = presentation(context);
    const gate = createGate(workflow, {
      mask,
      cockpitUrl,
      catalog,
      conversationMarks,
      canSend: mayTakeLease && catalog !== undefined && !isClosing && !awaitedStart,
      onStep(step) {
        for (const server of serversOf(step)) awaitedStart ??= toolbox?.starting(server);
      },
      inDoubtElsewhere(key) {
        const doubts = fact("doubts", () => doubtsElsewhere(context, loadedRun));
        return doubts.length > 0 && doubts.includes(ledger.fingerprint(key));
      },
      callersOtherRuns: (key) => fact(`runs ${key}`, () => runsSharing(context, loadedRun, key)),
      spending: {
        spent(window, except) {
          const load = async () =>
            [await ledger.quotas.spent(workflow.name, window, except)].filter((sum) => sum.gt(0));
          return fact(JSON.stringify(["spent", window.rule, window.per, except]), load)[0] ?? new Big(0);
        },
        timeOfReaching(window, amount) {
          const load = async () => [await ledger.quotas.timeOfReaching(workflow.name, window, amount)];
          return fact(JSON.stringify(["reaching", window.rule, window.per, amount]), load)[0];
        },
      },
    });
    const advanced = advance({ gate, run, now }, input);
    if (gate.canSend && awaitedStart) continue;
    const change = Object.assign(advanced, { awaitedStart, conversationMarks });
    if (!loading.length) return change;
    const counts = await Promise.all(loading.splice(0).map((load) => load()));
    if (counts.every((count) => count === 0)) return change;
  }
}

/** The fingerprints of the writes that other runs have in doubt, or had under way in a process that is gone. */
async function doubtsElsewhere({ ledger, workflow }: Context, { run, now }: LoadedRun): Promise<string[]> {
  return (await ledger.openWrites(workflow.name))
    .filter(({ runId, inDoubt, lease }) => runId !== run.id && (inDoubt || !isAlive(lease, now)))
    .map(({ fingerprint }) => fingerprint);
}

/** The other runs that hold the write with this key, of the same caller: that is, with the same owner and name. */
async function runsSharing({ ledger, workflow }: Context, { run, owner, name, now }: LoadedRun, key: string) {
  const fingerprint = ledger.fingerprint(key);
  const ids = await ledger.runsSharing({ owner, name, workflow: workflow.name, fingerprint, now });
  const stored = await Promise.all(ids.filter((id) => id !== run.id).map((id) => ledger.loadRun(id)));
  return stored.flatMap((other) => (other ? [runOf(other)] : []));
}
