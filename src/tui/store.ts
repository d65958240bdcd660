import { setImmediate as nextTurn } from "node:timers/promises";
import { type OperatorClient, OperatorError, type RunDetail, type RunNow, type WriteFate } from "../operator/client.js";
import { changesFates } from "../operator/describe/rollbacks.js";
import { coalesce } from "./coalesce.js";
import { InboxList, type InboxRow, isClosed } from "./inbox.js";
import { LogSearch } from "./log-search.js";
import { LogWindow } from "./log-window.js";
import { RunList } from "./run-list.js";

const PAUSE_MS = 40;
/** The offer is worked out from the workflow's file, which costs more than any other read. */
const OFFER_PAUSE_MS = 200;
/** Time alone changes things, with no event to tell of it until someone looks: an approval expires, a guard turns. */
const POLL_MS = 2000;

/** What the ledger holds now, as far as the screen needs it. */
export class Store {
  connection: "connecting" | "live" | "reconnecting" = "connecting";
  runs = new RunList();
  readonly inbox = new InboxList();
  /** The id of the selected run. Only a key selects another, even when this one is deleted. */
  selected: string | undefined;
  run: RunDetail | undefined;
  offer: RunNow | undefined;
  log: LogWindow | LogSearch | undefined;
  /** What rollbacks did with the writes of `run`. */
  fates: readonly WriteFate[] = [];
  /** Why each part could not be read, until it can. */
  readonly errors = new Map<string, unknown>();

  readonly #client: OperatorClient;
  readonly #changed: () => void;
  #isWatching = false;
  #selectsFirstRun = true;
  /** Counts the changes that make a read of the lists, if one is under way, out of date. */
  #listsVersion = 0;

  constructor(client: OperatorClient, changed: () => void) {
    this.#client = client;
    this.#changed = changed;
  }

  /** What the log is searched for. It stays when another run is selected. */
  get logQuery(): string {
    return this.log instanceof LogSearch ? this.log.query : "";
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
        if (run === this.run?.id && changesFates(event)) this.#readFates();
        if (this.log?.needsRead) this.#readLog();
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
    this.#selectsFirstRun = false;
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

  /** An empty query ends the search, and shows the match under the cursor among the events around it. */
  searchLog(query: string): void {
    const { log } = this;
    if (!log || query === this.logQuery) return;
    if (query) this.log = new LogSearch(log.run, log.lastStep, query);
    else this.showStep(log.isFollowing ? undefined : log.rows[log.index]?.step);
    this.#readLog();
  }

  /** Without a step, the log follows its end. */
  showStep(step: number | undefined): void {
    if (this.log) this.log = new LogWindow(this.log.run, this.log.lastStep, step);
    this.#readLog();
  }

  searchRuns(search: string): void {
    if (search === this.runs.search) return;
    this.runs = new RunList(search);
    // Until the matches are read, a key must not reach the run that was selected before.
    if (search) this.select(undefined);
    this.#selectsFirstRun = this.selected === undefined;
    this.#listsVersion++;
    this.#readLists();
  }

  /** For what was closed from here, which the operator needs no row to learn of. */
  removeFromInbox(row: InboxRow): void {
    this.inbox.remove(row);
    this.#listsVersion++;
    this.#readLists();
  }

  readonly #readLists = this.#loader("lists", PAUSE_MS, async () => {
    const version = this.#listsVersion;
    const [landing, inbox] = await Promise.all([this.runs.read(this.#client), this.#client.inbox()]);
    if (version !== this.#listsVersion) return;
    this.inbox.update(inbox);
    this.select(landing ?? (this.#selectsFirstRun ? this.runs.page?.[0]?.id : this.selected));
    for (const row of this.inbox.rows) {
      if (isClosed(row) && row.closure === undefined) {
        row.closure = (await this.#client.closure(row.item.item).catch(undefinedIfDeleted)) ?? null;
      }
    }
  });

  readonly #readRun = this.#loader("run", PAUSE_MS, async () => {
    const id = this.selected;
    const run = id === undefined ? undefined : await this.#client.run(id).catch(undefinedIfDeleted);
    if (id !== this.selected) return;
    if (run && run.id === this.run?.id) {
      this.run = run;
      this.log?.grow(run.step);
      this.#readOffer();
      if (this.errors.has("fates")) this.#readFates();
    } else await this.#switchTo(run);
    this.#readLog();
  });

  /** All that is about a run changes at once, so that no frame has one run's name over another's facts. */
  async #switchTo(run: RunDetail | undefined): Promise<void> {
    const id = this.selected;
    this.errors.delete("offer");
    // The offer needs the key if the run holds a secret. The rest of the run can be shown without it.
    const offer = run && (await this.#client.now(run.id).catch((error) => void this.errors.set("offer", error)));
    if (id !== this.selected) return;
    [this.selected, this.run, this.offer, this.fates] = [run?.id, run, offer, []];
    this.log = run && this.#openLog(run);
    this.#readFates();
  }

  readonly #readOffer = this.#loader("offer", OFFER_PAUSE_MS, async () => {
    const id = this.run?.id;
    if (id === undefined) return;
    const [read] = await Promise.allSettled([this.#client.now(id)]);
    if (id !== this.run?.id) return;
    this.offer = read.status === "fulfilled" ? read.value : undefined;
    if (read.status === "rejected") throw read.reason;
  });

  readonly #readFates = this.#loader("fates", PAUSE_MS, async () => {
    const id = this.run?.id;
    const fates = id === undefined ? [] : await this.#client.fates(id);
    if (id === this.run?.id) this.fates = fates;
  });

  readonly #readLog: () => void = this.#loader("log", 0, async () => {
    if (this.log?.needsRead) await this.log.read(this.#client);
    if (this.log?.needsRead) this.#readLog();
  });

  #openLog({ id, step }: RunDetail): LogWindow | LogSearch {
    return this.logQuery ? new LogSearch(id, step, this.logQuery) : new LogWindow(id, step);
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
  if (error instanceof OperatorError && error.status === 404) return undefined;
  throw error;
}
