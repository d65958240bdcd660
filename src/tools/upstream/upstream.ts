import { messageOf } from "../../common/errors.js";
import type { Answer, Listing } from "../../workflow/catalog.js";
import type { Server } from "../../workflow/model.js";
import type { OutgoingCall, Source, Surroundings } from "../source.js";
import type { Connection } from "./connection.js";
import { Cooldown } from "./cooldown.js";
import { Lister } from "./lister.js";
import { readTools } from "./read-tools.js";

/** One server of the workflow, across its restarts. */
export class Upstream implements Source {
  readonly #label: string;
  readonly #server: Server;
  readonly #surroundings: Surroundings;
  readonly #lister: Lister;
  readonly #restarts: Cooldown;
  /** Those that are starting or ending too, so that `close` misses none. */
  readonly #connections = new Set<Connection>();
  #current: Connection | undefined;
  #starting: Promise<Connection> | undefined;
  #lastFailure = "";
  #isClosed = false;

  constructor(name: string, server: Server, surroundings: Surroundings, onListingChange: () => void) {
    const { clock } = surroundings;
    const logger = surroundings.logger.child({ server: name });
    this.#label = `Server "${name}"`;
    this.#server = server;
    this.#surroundings = { ...surroundings, logger };
    this.#restarts = new Cooldown(clock);
    this.#lister = new Lister({
      clock,
      patienceMs: surroundings.listingPatienceMs,
      read: () => this.#readTools(),
      describeDelay: (waitedMs) => {
        const diagnosis = [...this.#connections].at(-1)?.diagnosis() ?? "";
        return `${this.#label} has not listed its tools after ${waitedMs / 1000} s, and may still be starting. ${diagnosis}`.trim();
      },
      onFailure: (fault) => logger.warn(fault),
      onChange: onListingChange,
    });
  }

  get listing(): Listing {
    return this.#lister.listing;
  }

  list(): Promise<void> | undefined {
    return this.#lister.list();
  }

  async call(call: OutgoingCall): Promise<Answer> {
    const connection = this.#current?.isOpen ? this.#current : await this.#connect();
    const answer = await connection.call(call);
    if (answer.kind !== "result") return { ...answer, message: `${this.#label} gave no result. ${answer.message}` };
    this.#restarts.reset();
    return answer;
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    this.#lister.stop();
    await Promise.allSettled([this.#starting, ...[...this.#connections].map((connection) => connection.close())]);
  }

  async #readTools(): Promise<Listing["tools"]> {
    const connection = await this.#connect();
    try {
      return await readTools((cursor) => connection.listPage(cursor), this.#surroundings.logger);
    } catch (error) {
      throw new Error(`${this.#label} could not list its tools. ${messageOf(error)}`);
    }
  }

  async #connect(): Promise<Connection> {
    if (this.#current?.isOpen) return this.#current;
    if (this.#current) this.#drop(this.#current);
    if (!this.#starting && !this.#restarts.isOver) throw new Error(this.#lastFailure);
    this.#starting ??= this.#start().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  async #start(): Promise<Connection> {
    const isRestart = this.#lastFailure !== "";
    try {
      this.#current = await this.#open();
    } catch (error) {
      this.#restarts.fail();
      this.#lastFailure = `${this.#label} could not be started. ${this.#surroundings.maskText(messageOf(error))}`;
      throw new Error(this.#lastFailure);
    }
    // It may have come back as another version.
    if (isRestart) this.#lister.invalidate();
    return this.#current;
  }

  async #open(): Promise<Connection> {
    // The SDK's client is loaded only when a server is first needed.
    const { Connection } = await import("./connection.js");
    if (this.#isClosed) throw new Error("Pawl is shutting down.");
    const connection = await Connection.create(this.#server, this.#surroundings);
    if (this.#isClosed) {
      await connection.close();
      throw new Error("Pawl is shutting down.");
    }
    this.#connections.add(connection);
    await connection.open({
      onToolsChanged: () => this.#lister.invalidate(),
      onClose: () => {
        this.#drop(connection);
        void connection.close().then(() => this.#connections.delete(connection));
      },
    });
    return connection;
  }

  #drop(connection: Connection): void {
    if (connection !== this.#current || this.#isClosed) return;
    this.#current = undefined;
    this.#restarts.fail();
    this.#lastFailure = `${this.#label} stopped, and is started again after a pause. ${connection.diagnosis()}`.trim();
    this.#surroundings.logger.warn(`${this.#label} stopped. ${connection.diagnosis()}`.trim());
    connection.retire();
  }
}
