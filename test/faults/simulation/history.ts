import { requestKey } from "../../../src/states/index.js";

/** What really happened, as seen from outside pawl. The checkers read it, and so does the honest operator. */
export class History {
  /** The commits that the ledger took: `{at, runId, before, after, events, sync}`, with the run before and after. */
  readonly commits = [];
  /** Each run as last committed: `{id, name, run, revision, step, record}`. */
  readonly runs = new Map();
  /** Each write that has an intent, by `writeId`: `{use, arguments, time, effects, onItsWay, awaited}`. */
  readonly writes = new Map();
  /** Each write that pawl sent: `{request, write}`, where `write` is absent if no intent covered it. */
  readonly sends = [];
  /** What the upstream carried out, in order. */
  readonly effects = [];
  /** What callers were told: `{runId, tool, arguments, reply, commitsBefore}`. */
  readonly replies = [];
  /** A large run as it was read back just after each revision: `{committed, loaded, listed}`. */
  readonly readings = [];
  /** Errors that no fault explains. */
  readonly surprises = [];

  noteCommit({ runId, create, run: record, events, sync }, { revision, step }, at) {
    const known = this.runs.get(runId) ?? { id: runId, name: create.name ?? record.body.goal };
    const after = record?.body ?? known.run;
    this.commits.push({ at, runId, before: known.run, after, events, sync });
    this.runs.set(runId, { ...known, run: after, record: record ?? known.record, revision, step });
  }

  /** The writes that a commit announces, each with the key that its send will have. */
  noteIntents({ runId, events, sync }) {
    return events
      .filter(({ type }) => type === "intent")
      .map(({ data, time }) => {
        const id = writeId(runId, data);
        const write = this.writes.get(id) ?? { ...data, runId, time, effects: 0, onItsWay: 0, awaited: 0 };
        this.writes.set(id, Object.assign(write, { isSynced: sync }));
        return [requestKey(data.use, data.arguments), write];
      });
  }

  runNamed(name) {
    return [...this.runs.values()].find((run) => run.name === name);
  }

  eventsOf(runId) {
    return this.commits.flatMap((commit) => (commit.runId === runId ? commit.events : []));
  }
}

export function writeId(runId, { job, item }) {
  return `${runId} ${job} ${item ?? 0}`;
}

/** A run that the simulation calls `ann#2` has no name in the ledger, and is the second run of the caller `ann`. */
export function callerOf(runName: string) {
  const [owner, connection] = runName.split("#");
  return connection ? { owner, name: undefined } : { owner: "local", name: runName };
}
