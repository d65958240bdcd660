import { PawlError } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import { sameJson } from "../../states/index.js";
import { restoreWorkflow } from "../../workflow/index.js";
import type { Episode } from "./episode.js";
import { Follower } from "./follow.js";
import { episodeOfRun, type RecordedRun } from "./from-ledger.js";
import { Replayer } from "./replayer.js";
import type { Finding, Verdicts } from "./verdicts.js";

/**
 * Replays runs from the ledger, which must come in the order of their starts. With `follow`, a call goes to the tool
 * that now uses the same upstream tool, and otherwise to the tool of its name.
 */
export async function* replayRuns(
  replayer: Replayer,
  runs: AsyncIterable<RecordedRun> | Iterable<RecordedRun>,
  { follow }: { follow: boolean },
): AsyncGenerator<Verdicts> {
  const { workflow, isMasked } = replayer;
  const follower = new Follower(workflow);
  const baseline = new Baseline(replayer);
  async function* episodes(): AsyncGenerator<Episode & { run: RecordedRun }> {
    for await (const run of runs) {
      const episode = episodeOfRun(run, workflow, isMasked);
      yield { ...(follow ? follower.follow(episode) : episode), run };
    }
  }
  for await (const [{ run }, verdicts] of replayer.replayTogether(episodes())) {
    yield verdicts.newlyAllowed.length ? { ...verdicts, newlyAllowed: baseline.confirm(run, verdicts) } : verdicts;
  }
}

/**
 * Some refusals rest on what a replay lacks: an upstream's schema or its list of tools, other runs, spends from before
 * the first run. A replay lets those calls through under any file, which is no change. So a call is newly allowed only
 * if a replay under the run's own file refuses it.
 */
class Baseline {
  readonly #current: Replayer;
  readonly #replayers = new WeakMap<JsonObject, Replayer>();

  constructor(current: Replayer) {
    this.#current = current;
  }

  confirm(run: RecordedRun, { newlyAllowed }: Verdicts): Finding[] {
    const definitions = run.definitions ?? [];
    const replays = definitions.map((definition) => this.#replay(run, definition));
    if (!replays.length || replays.includes(undefined)) return newlyAllowed;
    const refused = replays.flatMap((verdicts) => verdicts?.refused ?? []);
    const { rules = null } = this.#current.workflow.definition;
    const rulesChanged = definitions.some((definition) => !sameJson(definition.rules ?? null, rules));
    return newlyAllowed.flatMap((finding) => {
      // One run alone need not use up a quota.
      if (finding.code === "quota_exceeded") return rulesChanged ? finding : [];
      const again = refused.find(({ call, code }) => call === finding.call && code === finding.code);
      // The events of the first release name no rule.
      return again ? { ...finding, rule: again.rule, reason: again.reason } : [];
    });
  }

  /** Undefined when the stored file can't be used, as when a part of it is masked. */
  #replay(run: RecordedRun, definition: JsonObject): Verdicts | undefined {
    const { isMasked } = this.#current;
    try {
      const replayer = this.#replayers.get(definition) ?? new Replayer(restoreWorkflow(definition), isMasked);
      this.#replayers.set(definition, replayer);
      return replayer.replay(episodeOfRun(run, replayer.workflow, isMasked));
    } catch (error) {
      if (error instanceof PawlError) return undefined;
      throw error;
    }
  }
}
