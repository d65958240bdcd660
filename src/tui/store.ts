import { setImmediate as nextTurn } from "node:timers/promises";
import { type OperatorClient, OperatorError, type RunAtStep, type RunDetail } from "../operator/client.js";
import { coalesce } from "./coalesce.js";
import { type InboxItem, waitingIn } from "./inbox.js";
import { LogWindow } from "./log-window.js";
import { RunList } from "./run-list.js";

const PAUSE_MS = 40;
/** Time alone changes things, with no event to tell of it until someone looks: an approval expires. */
const POLL_MS = 2000;
/** A frame costs more than a page of events, so a search draws only this often. */
const SEARCH_FRAME_MS = 200;

/** What the ledger holds now, as far as the screen needs it. */
export class Store {
  connection: "connecting" | "live" | "reconnecting" = "connecting";
  readonly runs = new RunList();
  waiting: InboxItem[] = [];
  /** The id of the selected run. Only a key changes it, unless the run is deleted. */
  selected: string | undefined;
  run: RunDetail | undefined;
  offer: RunAtStep | undefined;
  log: LogWindow | undefined;
  /** Why each part could not be read, until it can. */
  readonly errors = new Map<string, unknown>();

  readonly #client: OperatorClient;
  readonly #changed: () => void;
  #isWatching = false;

  constructor(client: OperatorClient, changed: () => void) {
    this.#client = client;
    this.#changed = changed;
  }

  /** Keeps the store current until `signal` aborts. */
  async watch(signal: AbortSignal): Promise<void> {
    const onState = (state: "live" | "reconnecting") => {
      this.connection = state;
      this.refresh();
      this.#changed();
    };
    const timer = setInterval(() => this.refresh(), POLL_MS);
    this.#isWatching = true;
    try {
      for await (const { run, event } of this.#client.follow({ signal, onState })) {
        if (run === this.log?.run) this.log.grow(event.step);
        if (run === this.selected) this.#readRun();
        if (this.log?.readingAt !== undefined) this.#readLog();
        this.#readLists();
        await nextTurn();
      }
    } finally {
      this.#isWatching = false;
      clearInterval(timer);
    }
  }

  refresh(): void {
    this.#readRun();
    this.#readLists();
  }

  select(run: string | undefined): void {
    if (run === this.selected) return;
    this.selected = run;
    this.#readRun();
  }

  moveInRuns(by: number): void {
    const run = this.runs.move(this.selected, by);
    if (run) this.select(run);
    else this.#readLists();
  }

  moveInLog(by: number): void {
    this.log?.move(by);
    this.#readLog();
  }

  filterLog(filter: string): void {
    if (this.log && filter !== this.log.filter) this.log = new LogWindow(this.log.run, this.log.lastStep, filter);
    this.#readLog();
  }

  readonly #readLists = this.#loader("lists", PAUSE_MS, async () => {
    const [landing, inbox] = await Promise.all([this.runs.read(this.#client), this.#client.inbox()]);
    this.waiting = waitingIn(inbox);
    this.select(landing ?? this.selected ?? this.runs.page?.[0]?.id);
  });

  readonly #readRun = this.#loader("run", PAUSE_MS, async () => {
    const id = this.selected;
    const run = id === undefined ? undefined : await this.#client.run(id).catch(undefinedIfDeleted);
    if (id !== this.selected) return;
    const offer = run && (await this.#offerOf(run));
    const log = run && (this.log?.run === id ? this.log : new LogWindow(run.id, run.step, this.log?.filter));
    if (id !== this.selected) return;
    // The offer and the log change with the run, so that no frame has one run's name over another's facts.
    [this.selected, this.run, this.offer, this.log] = [run?.id, run, offer, log];
    if (run) log?.grow(run.step);
    this.#readLog();
  });

  readonly #readLog: () => void = this.#loader("log", 0, async () => {
    const frameAt = performance.now() + SEARCH_FRAME_MS;
    while (this.log?.readingAt !== undefined) {
      await this.log.read(this.#client);
      if (this.log?.readingAt === undefined) return;
      if (!this.log.filter || performance.now() > frameAt) return this.#readLog();
      await nextTurn();
    }
  });

  /** The offer needs the key if the run holds a secret. The rest of the run can be shown without it. */
  async #offerOf({ id, step }: RunDetail): Promise<RunAtStep | undefined> {
    if (this.run?.id === id && this.offer?.step === step) return this.offer;
    this.errors.delete("offer");
    return this.#client.runAt(id, "last").catch((error) => void this.errors.set("offer", error));
  }

  #loader(part: string, pauseMs: number, read: () => Promise<void>): () => void {
    const work = async () => {
      if (!this.#isWatching) return;
      await read().then(
        () => this.errors.delete(part),
        (error) => this.errors.set(part, error),
      );
      this.#changed();
    };
    return coalesce(work, { pauseMs });
  }
}

function undefinedIfDeleted(error: unknown): undefined {
  if (error instanceof OperatorError && error.code === "unknown_run") return undefined;
  throw error;
}
