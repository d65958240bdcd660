import { messageOf, PawlError } from "../common/errors.js";
import type { Head, StoredRun } from "../ledger/index.js";
import {
  advance,
  type Effect,
  hasStaleMarks,
  hasWorkDue,
  type Input,
  isBusy,
  needsLease,
  type OperatorInput,
  offerFollowsClock,
  type Run,
} from "../states/index.js";
import { Alarm } from "./alarm.js";
import type { Answered, CallOptions } from "./call-options.js";
import type { Context } from "./context.js";
import { readMarks } from "./conversations.js";
import { MinionExecutor } from "./executors/minions.js";
import { QuestionExecutor } from "./executors/questions.js";
import { ToolExecutor } from "./executors/tools.js";
import { advanceWithFacts } from "./facts.js";
import { isAlive, RENEW_EVERY_MS } from "./leases.js";
import { Mailbox } from "./mailbox.js";
import type { ActorRef, Call, Message } from "./messages.js";
import { PendingCalls } from "./pending-calls.js";
import { newCallId, readGoal, saveWorkflow } from "./records.js";
import { isRetryable, RunStore } from "./run-store.js";
import { passiveSnapshot, RunView } from "./view.js";
import { isAnythingDue, nextWakeAt } from "./wake-time.js";

const PAUSE_AFTER_FAULT_MS = 1000;

type RollbackRequest = Omit<OperatorInput & { type: "rollback" }, "type" | "id" | "history" | "lastStep">;

/** One run in this process. It takes one input at a time, asks the gate, commits, and hands out the effects. */
export class RunActor implements ActorRef {
  readonly id: string;
  readonly name: string | undefined;
  readonly owner: string;
  readonly #context: Context;
  readonly #mailbox: Mailbox;
  readonly #store: RunStore;
  readonly #calls: PendingCalls;
  readonly #tools: ToolExecutor;
  readonly #minions: MinionExecutor;
  readonly #questions: QuestionExecutor;
  readonly #wakeAlarm: Alarm;
  readonly #leaseAlarm: Alarm;
  readonly #subscribers = new Set<(view: RunView) => void>();
  readonly #onIdle: () => void;
  #lastPublished: Run;
  #isStopped = false;
  /** Counted apart from the pending calls, since one that was cancelled meanwhile may still lead to an amendment. */
  #callsAtGate = 0;
  #awaitedStart: Promise<void> | undefined;

  constructor(context: Context, stored: StoredRun, { isChecked, onIdle }: { isChecked: boolean; onIdle: () => void }) {
    ({ id: this.id, name: this.name, owner: this.owner } = stored);
    this.#context = context;
    this.#store = new RunStore(context, stored);
    this.#mailbox = new Mailbox(
      this.#store,
      {
        apply: (input) => this.#apply(input),
        loadedInput: async () => ({ type: "loaded", goal: await readGoal(context.ledger, this.id), owner: this.owner }),
        isOrphaned: () => this.#isOrphaned,
      },
      { isChecked },
    );
    this.#calls = new PendingCalls(context, this);
    this.#tools = new ToolExecutor(context, this);
    this.#minions = new MinionExecutor(context, this);
    this.#questions = new QuestionExecutor(context, this);
    this.#wakeAlarm = new Alarm(context.clock, () => void this.wake());
    this.#leaseAlarm = new Alarm(context.clock, () => this.#renewLease());
    this.#onIdle = onIdle;
    this.#lastPublished = this.#store.run;
  }

  get view(): RunView {
    return new RunView(this.#context, this.#store.run, this.#store.head.step);
  }

  /** The run as it is now, for a later actor to go on from. Undefined until it has been checked against the workflow. */
  get checkedRun(): { run: Run; head: Head } | undefined {
    const { run, head } = this.#store;
    return this.#mailbox.isChecked && run.digest === this.#context.workflow.digest ? { run, head } : undefined;
  }

  /** What this process knows of slow calls, for the briefing. */
  get notes(): string[] {
    return this.#calls.notes;
  }

  get isWaitingForServer(): boolean {
    return this.#awaitedStart !== undefined && hasWorkDue(this.#context.workflow, this.#store.run);
  }

  get isIdle(): boolean {
    if (this.isWaitingForServer) return false;
    const hasCalls = !this.#calls.isEmpty || this.#callsAtGate > 0;
    return (
      !hasCalls && !this.#mailbox.hasAmendments && this.#tools.isIdle && this.#minions.isIdle && this.#questions.isIdle
    );
  }

  call(call: Call, options: CallOptions = {}): Promise<Answered> {
    const id = newCallId();
    return this.#calls.add(id, { type: "call", id, ...call }, options);
  }

  /** Settles what is due, and waits for the steps. */
  status(options: CallOptions & { used: boolean; conversation?: string }): Promise<Answered> {
    return this.#calls.add(
      newCallId(),
      { type: "tick", used: options.used, conversation: options.conversation },
      options,
    );
  }

  /** Waits for its turn like a call, and for every undo. */
  rollBack(request: RollbackRequest, { signal }: CallOptions = {}): Promise<Answered> {
    const id = newCallId();
    // The history is filled in when the turn has come, since the call before may be a write.
    const input: Input = { askedAt: this.#store.head.step, ...request, type: "rollback", id, history: [], lastStep: 0 };
    return this.#calls.add(id, input, { answerWithinMs: Infinity, signal });
  }

  /** An input that needs no turn and has no reply. Throws when the rules refuse it. */
  operate(input: Input): Promise<void> {
    return this.ask(input);
  }

  ask(input: Input): Promise<void> {
    // An upstream's answer skips the read of the ledger: if the run has changed, its commit meets a conflict.
    const refresh = input.type !== "answer" && input.type !== "looked_up";
    return this.#mailbox.post(
      () => (input.type === "answer" ? { unheard: !this.#calls.get(input.job.id)?.isListening, ...input } : input),
      { refresh },
    );
  }

  tell(message: Message): void {
    if (message.type === "call_ready") void this.#submit(message.id);
    else if (message.type === "call_cancelled") this.#tools.abortReads(message.id);
    else if (message.type === "calls_drained") this.#onIdle();
    else if (message.type === "amendment") this.#amend(message.input);
    else if (message.type === "work_ended") this.#schedule();
    else if (message.type === "question_closed") this.#publish();
    else {
      this.#calls.failUnrecorded(message.job, message.error);
      this.#resumeCalls();
    }
  }

  /** The run as it would be with what is due settled. Nothing is recorded and no step starts. */
  async peek(): Promise<RunView> {
    await this.#mailbox.refresh();
    this.#schedule();
    const marks = await readMarks(this.#context, this.#store.run);
    const { run } = advance(passiveSnapshot(this.#context, this.#store.run, marks), { type: "tick" });
    return new RunView(this.#context, run, this.#store.head.step);
  }

  /** Calls `subscriber` after each change of the run, before any reply that the change leads to. */
  subscribe(subscriber: (view: RunView) => void): () => void {
    this.#subscribers.add(subscriber);
    return () => void this.#subscribers.delete(subscriber);
  }

  /** The client has gone, though its calls may still be answered. */
  leave(client?: object): void {
    this.#calls.disconnect(client);
  }

  /** The ledger has changed, perhaps this run. `own` says that the commit came from this process. */
  noticeCommit({ own }: { own: boolean }): void {
    if (!(own && this.#store.claimCommitNotice())) this.#wakeAlarm.ringWithin(0);
  }

  /** Catches up with other processes, and settles what is due. Resolves to whether it could, and never rejects. */
  async wake(): Promise<boolean> {
    const context = this.#context;
    if (context.isClosing) return false;
    try {
      await this.#mailbox.refresh();
      const { run } = this.#store;
      if (
        this.#mailbox.needsRepair ||
        isAnythingDue(context, run) ||
        hasStaleMarks(run, await readMarks(context, run))
      ) {
        await context.listUpstreams();
        await this.ask({ type: "tick" });
      }
      this.#publish();
      return true;
    } catch (error) {
      if (context.isClosing) return false;
      context.logger.warn({ run: this.id, cause: messageOf(error) }, "What is due could not be settled");
      if (isRetryable(error)) this.#wakeAlarm.ringWithin(PAUSE_AFTER_FAULT_MS);
      return false;
    }
  }

  /** Finishes and records the writes that were sent, and cancels all else. */
  async close(): Promise<void> {
    const minionsEnded = this.#minions.stopAll();
    this.#calls.cancelAllButWrites();
    this.#tools.abortReads();
    await minionsEnded;
    // Inputs that are still in the mailbox may start more work, which must be drained too.
    await this.#mailbox.drain();
    await this.#tools.drain();
    // What is left under way is a step's reads and minions. Giving them up now spares the next process a wait.
    if (this.#store.holdsLease || this.#mailbox.hasAmendments) await this.ask({ type: "tick" }).catch(() => {});
    this.#calls.answerAllAsWorking();
    this.stop();
  }

  /** From now on it only records late answers, and leaves what follows from them to the run's next actor. */
  stop(): void {
    this.#isStopped = true;
    this.#wakeAlarm.stop();
    this.#leaseAlarm.stop();
    this.#questions.withdrawAll();
  }

  /** Whether this process has minions or stored jobs of the run under way, or answers to them still to record. */
  get #isWorking(): boolean {
    // A live minion does not stand for a job that nothing here performs, as after an intent that was not confirmed.
    return this.#tools.hasStoredJobs || (!this.#minions.isIdle && !isBusy(this.#store.run));
  }

  get #isOrphaned(): boolean {
    const { run, head, holdsLease } = this.#store;
    if (!needsLease(run)) return false;
    return holdsLease ? !this.#isWorking : !isAlive(head.lease, this.#context.clock.now());
  }

  async #submit(id: string): Promise<void> {
    this.#callsAtGate++;
    try {
      const input = this.#calls.get(id)?.input;
      await this.#context.listUpstreams(input?.type === "call" ? input.tool : undefined);
      if (input?.type === "call" && (await this.#findsStepWaiting())) this.#calls.handle({ type: "await_turn", id });
      else await this.#mailbox.post(() => this.#calls.get(id)?.input, { refresh: true });
      this.#calls.answerIfStatus(id);
    } catch (error) {
      this.#calls.fail(id, error);
    }
    this.#callsAtGate--;
    this.#publish();
  }

  /** A call is judged after the steps that are due, since they may put its tool on offer. */
  async #findsStepWaiting(): Promise<boolean> {
    const { workflow, toolbox } = this.#context;
    const isAnyStarting = Object.keys(workflow.servers).some((server) => toolbox?.starting(server));
    if (isAnyStarting && isAnythingDue(this.#context, this.#store.run)) await this.ask({ type: "tick" });
    return this.isWaitingForServer;
  }

  #amend(input: Input): void {
    this.#mailbox.amend(input);
    this.#wakeAlarm.ringWithin(0);
    // The alarm is only the retry: a client that has left may be in another run by the next turn of the event loop.
    if (input.type !== "tick") this.#mailbox.post(() => undefined, { refresh: false }).catch(() => {});
  }

  /** Asks the gate, commits the change, and hands out its effects. False when another process committed first. */
  async #apply(input: Input): Promise<boolean> {
    const context = this.#context;
    const { run, head, holdsLease } = this.#store;
    if (context.isRestored && run.digest !== context.workflow.digest) {
      const message = `The run ${run.id} has just come under an edited workflow.`;
      throw new PawlError("workflow_mismatch", message, { hint: "Try again." });
    }
    const now = context.clock.now();
    // A dead holder's lease passes to us. A live holder keeps it, and with it the right to send.
    const othersLease = holdsLease || input.type === "orphaned" ? undefined : head.lease;
    const mayTakeLease = !othersLease && this.#mailbox.isChecked && !this.#isStopped;
    const { owner, name } = this;
    const change = await advanceWithFacts(context, { run, step: head.step, owner, name, now, mayTakeLease }, input);

    if (change.run !== run || change.events.length || change.quotaChanges?.length) {
      if (change.run.digest !== run.digest) await saveWorkflow(context);
      try {
        const committed = await this.#store.commit(change, now, othersLease);
        if (!committed) return false;
        // INVARIANT: nothing is awaited from here on, or the new jobs would look orphaned before they have started.
        this.#store.adopt(change.run, committed);
      } catch (error) {
        // The ledger may hold the change all the same. Then its replies reached nobody, and its sends are orphaned.
        for (const effect of change.effects)
          if (effect.type === "reply") this.#calls.reconcile(effect, { heard: false });
        this.#wakeAlarm.ringWithin(PAUSE_AFTER_FAULT_MS);
        throw error;
      }
    }
    if (change.awaitedStart !== this.#awaitedStart) void change.awaitedStart?.then(() => this.wake());
    this.#awaitedStart = change.awaitedStart;
    for (const effect of change.effects) this.#perform(effect);
    // This change ended the other process's jobs, so the steps and calls that waited for its lease may start.
    if (othersLease && !this.#store.head.lease) {
      this.#amend({ type: "tick" });
      this.#calls.freeTurn();
    }
    this.#publish();
    return true;
  }

  #perform(effect: Effect): void {
    if (effect.type === "send") {
      this.#calls.markSent(effect.job);
      this.#tools.send(effect, this.#calls.linkTo(effect), this.#store.head.lease);
    } else if (effect.type === "look_up") this.#tools.lookUp(effect, this.#calls.linkTo(effect));
    else if (effect.type === "abort") this.#tools.abortReads(effect.id);
    else if (effect.type === "hook") this.#tools.runHooks(effect);
    else if (effect.type === "start_minion") this.#minions.start(effect.id);
    else if (effect.type !== "permit") this.#calls.handle(effect);
  }

  /** Shows the run as it is now to the executors and subscribers, and only then to the calls that wait. */
  #publish(): void {
    const { view } = this;
    if (view.run !== this.#lastPublished || offerFollowsClock(this.#context.workflow, view.run)) {
      this.#lastPublished = view.run;
      this.#tools.abortEndedJobs(view.run);
      this.#minions.sync(view.run);
      for (const subscriber of this.#subscribers) subscriber(view);
    }
    this.#questions.sync(view.run, () => this.#calls.askUser);
    this.#resumeCalls();
    this.#schedule();
  }

  #resumeCalls(): void {
    this.#calls.resume(this.#questions.stepWaitMs(this.#store.run));
  }

  /** Sets the alarms for the run as it is now, and reports when the actor has nothing left to do. */
  #schedule(): void {
    const isWorking = this.#isWorking;
    if (isWorking) this.#leaseAlarm.ringWithin(RENEW_EVERY_MS);
    if (!this.#context.isClosing) {
      const { run, head } = this.#store;
      const waitsOnLease = head.lease !== undefined && !isWorking;
      this.#wakeAlarm.ringBy(nextWakeAt(this.#context, run, { waitsOnLease, isWatched: this.#subscribers.size > 0 }));
      this.#wakeAlarm.ringBy(this.#calls.nextResumeAt);
    }
    if (this.isIdle) this.#onIdle();
  }

  #renewLease(): void {
    if (!this.#isWorking) return;
    this.#leaseAlarm.ringWithin(RENEW_EVERY_MS);
    void this.#store.renewLease();
  }
}
