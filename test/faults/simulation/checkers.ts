import { unansweredWrites } from "../../../src/states/index.js";
import { callerOf, writeId } from "./history.js";
import { ALLOWED_IN, PASSWORD, QUOTAS, TIMER_MS } from "./workflows.js";
import type { World } from "./world.js";

const isSettled = ({ type, data }) => type === "resolved" || (type === "call" && data.code !== "in_doubt");
const isSuccess = (event) => isSettled(event) && event.data.outcome === "success";
const intentsOf = ({ events }) => events.filter(({ type, data }) => type === "intent" && data.use !== "bank.page");
const show = ({ use, tool, arguments: { password, ...args } }) => `${use ?? tool} ${JSON.stringify(args)}`;

function* absentMeansAbsent({ history, versions }: World) {
  const allowedIn = ALLOWED_IN[versions[0].name];
  for (const commit of history.commits) {
    const { after } = commit;
    for (const { data } of intentsOf(commit).filter(({ data }) => data.use !== "bank.reverse")) {
      const isInPlace = after.active.some(({ state }) => allowedIn[data.use]?.includes(state) ?? true);
      if (!isInPlace || after.ended || after.frozen !== undefined) yield `${show(data)} went out while not on offer`;
    }
  }
  for (const { id } of history.runs.values()) {
    const asked = new Map();
    const approved = new Set();
    for (const { type, data } of history.eventsOf(id)) {
      if (type === "approval_requested") asked.set(data.approval, data.arguments.ref);
      if (type === "approval_decided" && data.decision === "approved") approved.add(asked.get(data.approval));
      if (type === "intent" && data.use === "bank.refund" && !approved.delete(data.arguments.ref)) {
        yield `${show(data)} went out with no approval of its own`;
      }
    }
  }
}

function* oneChangeAtATime({ history }: World) {
  for (const { id, name } of history.runs.values()) {
    const open = new Map();
    let timerSetAt: number | undefined;
    for (const event of history.eventsOf(id)) {
      const { type, data, time } = event;
      const overlaps = [...open.values()].some((job) => job !== data.job);
      if (isSettled(event)) open.delete(writeId(id, data));
      else if (type === "intent" && data.use !== "bank.page") open.set(writeId(id, data), data.job);
      else if (type === "retry") open.delete(writeId(id, data));
      if (
        overlaps &&
        (open.has(writeId(id, data)) || type === "transition" || type === "vars_set") &&
        type !== "call"
      ) {
        yield `${name} had a ${type} while another write was open`;
      }
      if (type !== "transition") continue;
      if (data.cause === "after" && !(time >= timerSetAt + TIMER_MS)) yield `a timer of ${name} fired early, or twice`;
      if (data.cause === "after") timerSetAt = undefined;
      if (data.entered.includes("reviewing")) timerSetAt = time;
    }
  }
}

/** A lost update would leave the count of payments in a run's variables short of the upstream's. */
function* noLostUpdate({ history }: World) {
  for (const { id, name, run } of history.runs.values()) {
    const wasCutShort = ({ type, data }) =>
      type === "run_ended" || (type === "frozen" && !/^An operator/.test(data.reason));
    const events = history.eventsOf(id);
    if (events.some(wasCutShort)) continue;
    const effects = history.effects.filter(({ runId }) => runId === id);
    const payments = effects.filter(({ use }) => use === "bank.pay").map(({ arguments: args }) => args.ref);
    const collected = events.filter(({ data }) => data.fromRun && data.outcome === "success").length;
    const paid =
      payments.length + collected - effects.filter(({ arguments: args }) => payments.includes(args.of)).length;
    if (run.vars.paid !== paid) yield `${name} counts ${run.vars.paid} payments, and the upstream ${paid}`;
  }
}

function* noRecordNoCall({ history }: World) {
  for (const { request, write, isSynced } of history.sends) {
    if (!write) yield `${show(request)} was sent with no intent`;
    else if (!isSynced) yield `${show(request)} was sent before its intent was synced`;
  }
  for (const told of history.replies.filter(
    ({ reply }) => reply.outcome === "success" || reply.outcome === "refused",
  )) {
    const isItsRecord = ({ type, data }) =>
      type === "call" && data.tool === told.tool && data.arguments.ref === told.arguments.ref;
    const earlier = history.commits.slice(0, told.commitsBefore).filter(({ runId }) => runId === told.runId);
    if (!earlier.some(({ events }) => events.some(isItsRecord))) yield `${show(told)} was answered with no record`;
  }
  for (const { events, sync } of history.commits) {
    if (!sync && events.some((event) => isSuccess(event) && event.data.writes)) yield "a write's answer was not synced";
  }
}

function* nothingLost({ history }: World) {
  const recorded = history.commits.flatMap(({ runId, events }) =>
    events.filter(isSuccess).map(({ data }) => writeId(runId, data)),
  );
  for (const [id, write] of history.writes) {
    // An idempotent write may take effect on one try and be declined on the next, and nobody settles a notification.
    const mayGoUnrecorded = write.use === "bank.label" || write.use === "bank.page";
    const records = recorded.filter((other) => other === id).length;
    if (records > Math.min(write.effects, 1) || (!mayGoUnrecorded && records < write.effects)) {
      yield `${show(write)} was carried out ${write.effects} times, and recorded as done ${records} times`;
    }
  }
  for (const told of history.replies.filter(({ reply }) => reply.outcome === "success")) {
    const wasDone = history.effects.some((effect) => effect.arguments.ref === told.arguments.ref);
    if (/pay|refund|settle|label/.test(told.tool) && !wasDone) yield `${show(told)} was called done, and was not`;
  }
}

/** As text, since the order of keys shows in what a tool is sent. */
async function* readsBackAsCommitted({ history, ledger }: World) {
  const readings = [...history.readings];
  for (const { id, run } of history.runs.values()) readings.push({ committed: run, loaded: await ledger.loadRun(id) });
  for (const { committed, loaded, listed } of readings) {
    const text = JSON.stringify(committed);
    const where = `${loaded.name} at revision ${loaded.revision}`;
    if (JSON.stringify(loaded.body) !== text) yield `${where} is loaded as another run`;
    const shown = listed && JSON.stringify(listed.body).replaceAll(/\[redacted:secret:\w+\]/g, PASSWORD);
    if (shown && shown !== text) yield `${where} is listed as another run`;
  }
}

function* neverTwice({ history }: World) {
  const standing = new Set();
  for (const effect of history.effects) {
    const { ref, of } = effect.arguments;
    const { owner } = callerOf(history.runs.get(effect.runId).name);
    if (of !== undefined && !standing.delete(`${owner} ${of}`)) yield `${of} was undone twice`;
    if (ref === undefined || effect.use === "bank.label") continue;
    if (standing.has(`${owner} ${ref}`)) yield `${show(effect)} was carried out twice`;
    standing.add(`${owner} ${ref}`);
  }

  let doubts = [];
  for (const commit of history.commits) {
    const { runId, after, at } = commit;
    const elsewhere = doubts.filter((doubt) => doubt.runId !== runId);
    for (const { data, time } of intentsOf(commit)) {
      const wasKnown = elsewhere.some(({ what, since }) => what === show(data) && since < time);
      if (wasKnown) yield `${show(data)} went out while another run had it in doubt`;
    }
    const own = unansweredWrites(after).filter(({ inDoubt }) => inDoubt);
    const sinceOf = (id) => doubts.find((doubt) => doubt.runId === runId && doubt.id === id)?.since ?? at;
    doubts = [
      ...elsewhere,
      ...own.map((write) => ({ runId, id: write.id, what: show(write), since: sinceOf(write.id) })),
    ];
  }
}

function* callersStayApart({ history }: World) {
  const callerText = (runName) => JSON.stringify(callerOf(runName));
  for (const { id, name } of history.runs.values()) {
    for (const { data } of history.eventsOf(id).filter(({ data }) => data.fromRun)) {
      const source = history.runs.get(data.fromRun).name;
      if (callerText(source) !== callerText(name)) yield `${name} was given the result of a write of ${source}`;
    }
  }
}

async function* noSecretAtRest({ history, ledger }: World) {
  for (const { id, name } of history.runs.values()) {
    const stored = [await ledger.eventsAfter(id, 0), await ledger.listRuns({ idPrefix: id })];
    if (JSON.stringify(stored).includes(PASSWORD)) yield `the ledger shows the password in ${name}`;
  }
  for (const { listed } of history.readings) {
    if (JSON.stringify(listed).includes(PASSWORD))
      yield `${listed.name} showed the password at revision ${listed.revision}`;
  }
  for (const { request } of history.sends) {
    if ((request.arguments.password ?? PASSWORD) !== PASSWORD) yield `${show(request)} was sent with a masked password`;
  }
}

async function* historyOnlyGrows({ history, ledger }: World) {
  const { verdict, events, findings } = await ledger.verify();
  if (verdict !== "intact") yield `verify says ${verdict}: ${findings[0]?.message}`;
  const committed = history.commits.flatMap((commit) => commit.events).length;
  if (events !== committed) yield `${committed} events were committed, and the ledger has ${events}`;
}

function* theFileGoverns({ history }: World) {
  for (const { before, after, events } of history.commits) {
    const isTold = events.some(({ type, data }) => type === "workflow_changed" && data.to === after.digest);
    if (before && before.digest !== after.digest && !isTold) yield "a run changed workflows with no event";
  }
}

/** Judged by what the upstream did. Once every doubt is settled, the ledger must also have spent just that. */
async function* withinQuotas({ history, ledger, versions, hasQuotas, quotaKey }: World) {
  for (const { name, calls, most, withinMs = Infinity } of hasQuotas ? QUOTAS : []) {
    const standing = [];
    for (const effect of history.effects) {
      const { of } = effect.arguments;
      const undone = standing.findIndex(
        ({ runId, arguments: args }) => of && args.ref === of && runId === effect.runId,
      );
      if (undone >= 0) standing.splice(undone, 1);
      if (!calls.includes(effect.use)) continue;
      standing.push(effect);
      const countUpTo = (end) => standing.filter(({ time }) => time <= end && time > end - withinMs).length;
      if (standing.some(({ time }) => countUpTo(time) > most)) yield `${show(effect)} passed the quota ${name}`;
    }
    const spent = await ledger.quotas.spent(versions[0].name, { rule: name, per: quotaKey, since: undefined });
    if (!spent.times(10).eq(standing.length))
      yield `${name} has spent ${spent} on ${standing.length} writes that stand`;
  }
}

/** Each yields what it finds wrong with a finished simulation. */
export const CHECKERS = {
  "absent means absent": absentMeansAbsent,
  "one change at a time": oneChangeAtATime,
  "no lost update": noLostUpdate,
  "no record, no call": noRecordNoCall,
  "nothing lost": nothingLost,
  "reads back as committed": readsBackAsCommitted,
  "never twice": neverTwice,
  "callers stay apart": callersStayApart,
  "within quotas": withinQuotas,
  "no secret at rest": noSecretAtRest,
  "history only grows": historyOnlyGrows,
  "the file governs": theFileGoverns,
};
