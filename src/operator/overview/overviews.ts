import { PawlError } from "../../common/errors.js";
import { formatDuration, type Workflow } from "../../workflow/index.js";
import { changedFields, toEntry } from "../../workflow/lock/index.js";
import { editedWorkflowFor } from "../edited-file.js";
import { isoTime } from "../events.js";
import { maskedDiagram } from "../masked-diagram.js";
import type { Hosted, OperatorOptions } from "../options.js";
import { toQuotaSummary } from "../quotas.js";
import { orUndefined, type RunRegistry } from "../run-registry.js";
import type * as Api from "../types.js";
import { countByCaller, countByState } from "./counts.js";
import { RunIndex } from "./run-index.js";

/** Each workflow as a whole, whether it is hosted or only has runs in the ledger. */
export class Overviews {
  readonly #registry: RunRegistry;
  readonly #hosted: () => readonly Hosted[];
  readonly #indexes = new Map<string, RunIndex>();

  constructor(registry: RunRegistry, hosted: OperatorOptions["hosted"] = () => []) {
    this.#registry = registry;
    this.#hosted = hosted;
  }

  async list(): Promise<Api.WorkflowSummary[]> {
    await this.#registry.settleAll();
    const counts = await this.#registry.ledger.countRuns();
    const hosted = new Map(this.#hosted().map((one) => [one.workflow.name, one]));
    const names = new Set([...hosted.keys(), ...counts.map(({ workflow }) => workflow)]);
    return [...names].sort().map((name) => ({
      name,
      hosted: hosted.has(name),
      runs: Object.fromEntries(
        counts.flatMap(({ workflow, status, count }) => (workflow === name ? [[status, count]] : [])),
      ),
      withheld: hosted.get(name)?.withheld.length ?? 0,
    }));
  }

  async describe(name: string, limit: number): Promise<Api.WorkflowOverview> {
    const { workflow, path, hosted } = await this.#find(name);
    const summary = (await this.list()).find((one) => one.name === name);
    const index = this.#indexes.get(name) ?? new RunIndex(this.#registry, name);
    this.#indexes.set(name, index);
    const runs = await index.current();
    const callers = countByCaller(runs);
    const redactor = hosted?.redactor ?? this.#registry.redactor(workflow);
    return {
      name,
      hosted: hosted !== undefined,
      runs: summary?.runs ?? {},
      description: workflow?.description ? redactor.maskText(workflow.description) : null,
      path: path ?? null,
      fault: hosted?.fault ?? null,
      diagram: workflow ? maskedDiagram(workflow, redactor) : null,
      ...countByState(runs, workflow),
      callers: callers.slice(0, limit),
      callerCount: callers.length,
      withheld: hosted?.workflow.lock ? withheldOf(hosted) : null,
    };
  }

  /** The rules with the most first. */
  async refusals(name: string, since: number | undefined): Promise<Api.RuleRefusals[]> {
    const counts = await this.#registry.ledger.countRefusals(name, since);
    const total = ({ refused, observed }: Api.RuleRefusals) => refused + observed;
    return counts.sort((a, b) => total(b) - total(a) || String(a.rule).localeCompare(String(b.rule)));
  }

  /** The quotas of the file, and then those that have left it and have spends. */
  async quotas(name: string, limit: number): Promise<Api.QuotaOverview[]> {
    const { ledger, clock } = this.#registry;
    const { rules = [], observedRules = [] } = (await this.#find(name)).workflow ?? {};
    const declared = new Map([...rules, ...observedRules].flatMap((rule) => (rule.quota ? [[rule.name, rule]] : [])));
    const now = clock.now();
    const quotas: Api.QuotaOverview[] = [];
    for (const rule of new Set([...declared.keys(), ...(await ledger.quotas.rulesWithSpends(name))])) {
      const uses = await ledger.quotas.list({ workflow: name, rule, now, limit: limit + 1 });
      const keys: Api.QuotaKey[] = [];
      for (const use of uses.slice(0, limit)) {
        const { per, spent, left } = toQuotaSummary(use);
        const renewal = await ledger.quotas.renewalOf(use, now);
        const [nextRoomAt = null, allBackAt = null] = renewal ? [renewal.next, renewal.whole].map(isoTime) : [];
        keys.push({ per, spent, left, nextRoomAt, allBackAt });
      }
      // What is left was worked out from the terms that were last served, which an unserved edit must not contradict.
      const terms = uses[0] ? uses[0].quota : declared.get(rule)?.quota;
      quotas.push({
        rule,
        max: terms?.max ?? null,
        within: terms?.withinMs === undefined ? null : formatDuration(terms.withinMs),
        observed: observedRules.some((one) => one === declared.get(rule)),
        keys,
        hasMoreKeys: uses.length > limit,
      });
    }
    return quotas;
  }

  /** The version that is served, or else the file of the newest run as it is now, or else as that run recorded it. */
  async #find(name: string): Promise<{ workflow: Workflow | undefined; path: string | undefined; hosted?: Hosted }> {
    const hosted = this.#hosted().find(({ workflow }) => workflow.name === name);
    if (hosted) return { workflow: hosted.workflow, path: hosted.workflow.path, hosted };
    const [newest] = await this.#registry.ledger.listRuns({ workflow: name, limit: 1 });
    if (!newest) {
      throw new PawlError("unknown_workflow", `No workflow named ${name} is hosted here or has runs in the ledger.`);
    }
    const edited = await orUndefined(editedWorkflowFor(this.#registry, newest));
    const workflow = edited ?? (await orUndefined(this.#registry.workflow(newest.workflowDigest)));
    return { workflow, path: newest.workflowPath };
  }
}

function withheldOf({ workflow, withheld, redactor }: Hosted): Api.WithheldDefinition[] {
  return withheld.map(({ locked, live, name, ...difference }) => ({
    ...difference,
    name: redactor.maskText(name),
    fields: changedFields(locked, live && toEntry(workflow, live, redactor.maskText)),
  }));
}
