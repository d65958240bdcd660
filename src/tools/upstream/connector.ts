import { Cancellation } from "../../common/cancellation.js";
import { Cooldown } from "../../common/cooldown.js";
import { messageOf } from "../../common/errors.js";
import type { JsonObject } from "../../common/json.js";
import type { Server } from "../../workflow/model.js";
import { CANCELLED_UNSENT, unsent } from "../answers.js";
import { loadAuthorizer } from "../oauth/load-authorizer.js";
import type { Authorizer } from "../oauth/types.js";
import type { OutgoingCall, Surroundings } from "../source.js";
import type { Connection, ConnectionEvents, SendingOptions } from "./connection.js";
import { RequestFailure } from "./failures.js";
import { loadLink } from "./links/index.js";
import type { Request } from "./protocols/protocol.js";
import { type Terms, withResends } from "./resend.js";
import { SETUP_MS } from "./time-limit.js";

type RequestOptions = Terms &
  SendingOptions &
  Partial<Pick<OutgoingCall, "depart" | "turnBack">> & {
    /** Runs each time that the server is up and about to get the request, and rejects to hold that back. */
    readonly vet?: () => Promise<void>;
  };

interface ConnectorEvents extends Pick<ConnectionEvents, "onNotification"> {
  /** The server has come back, perhaps as another version. */
  onRestart(): void;
  /** Someone has signed in to the server, which had refused Pawl. */
  onLogin(): void;
}

/** Gets requests to one server: it starts the server when needed, and again after it has stopped. */
export class Connector {
  readonly #name: string;
  readonly #label: string;
  readonly #server: Server;
  readonly #surroundings: Surroundings;
  readonly #events: ConnectorEvents;
  readonly #restarts: Cooldown;
  readonly #closed = new Cancellation();
  /** Those that are starting or ending too, so that `close` misses none. */
  readonly #connections = new Set<Connection>();
  #authorizer: Authorizer | undefined;
  #current: Connection | undefined;
  #starting: Promise<Connection> | undefined;
  #lastFailure = "";

  constructor(name: string, server: Server, surroundings: Surroundings, events: ConnectorEvents) {
    this.#name = name;
    this.#label = `Server "${name}"`;
    this.#server = server;
    this.#surroundings = surroundings;
    this.#events = events;
    this.#restarts = new Cooldown(surroundings.clock);
  }

  /**
   * Sends any request, and again where `withResends` allows. Rejects with the server's `RpcError`, with a
   * `RequestFailure`, or with a plain error when the server can't be started.
   */
  request(request: Request, options: RequestOptions): Promise<JsonObject> {
    const { vet, depart, turnBack } = options;
    return withResends(this.#surroundings.clock, options, async () => {
      if (this.#authorizer && this.#current?.isOpen) await this.#authorizer.prepare().catch(failUnsent);
      const connection = this.#current?.isOpen ? this.#current : await this.connect();
      if (vet) await vet();
      if (depart && !depart()) throw new RequestFailure(CANCELLED_UNSENT);
      try {
        return await connection.request(request, options);
      } catch (error) {
        if (!(error instanceof RequestFailure)) throw error;
        if (error.answer.kind === "unsent") turnBack?.();
        // A server that ends a session is up, so the next one need not wait.
        if (error.remedy?.is === "new_session") this.#restarts.reset();
        throw error;
      }
    });
  }

  async connect(): Promise<Connection> {
    if (this.#current?.isOpen) return this.#current;
    if (this.#current) this.#drop(this.#current);
    if (!this.#starting && !this.#restarts.isOver) throw new Error(this.#lastFailure);
    this.#starting ??= this.#start().finally(() => {
      this.#starting = undefined;
    });
    return this.#starting;
  }

  /** The server has answered a call, so its next restart need not wait. */
  noteHealthy(): void {
    this.#restarts.reset();
  }

  diagnosis(): string {
    return [...this.#connections].at(-1)?.diagnosis() ?? "";
  }

  async close(): Promise<void> {
    this.#closed.abort();
    const endings = [...this.#connections].map((connection) => connection.close());
    await Promise.allSettled([this.#starting, this.#authorizer?.close(), ...endings]);
  }

  async #start(): Promise<Connection> {
    const { clock, maskText } = this.#surroundings;
    const isRestart = this.#lastFailure !== "";
    const terms = { isWrite: false, deadline: clock.now() + SETUP_MS, signal: this.#closed };
    try {
      this.#current = await withResends(clock, terms, () => this.#open());
    } catch (error) {
      this.#restarts.fail();
      this.#lastFailure = `${this.#label} could not be started. ${maskText(messageOf(error))}`;
      throw new Error(this.#lastFailure);
    }
    if (isRestart) this.#events.onRestart();
    return this.#current;
  }

  async #open(): Promise<Connection> {
    const { Connection } = await import("./connection.js");
    this.#authorizer ??= await loadAuthorizer(this.#name, this.#server, this.#surroundings, () => {
      this.#restarts.reset();
      this.#events.onLogin();
    });
    const createLink = await loadLink(this.#server, this.#surroundings, this.#authorizer);
    if (!this.#closed.aborted) await this.#authorizer?.prepare();
    if (this.#closed.aborted) throw new Error("Pawl is shutting down.");
    const named = { name: this.#name, server: this.#server };
    const connection: Connection = new Connection(named, createLink, this.#surroundings, {
      onNotification: this.#events.onNotification,
      onClose: () => {
        this.#drop(connection);
        void connection.close().then(() => this.#connections.delete(connection));
      },
    });
    this.#connections.add(connection);
    await connection.open();
    return connection;
  }

  #drop(connection: Connection): void {
    if (connection !== this.#current || this.#closed.aborted) return;
    this.#current = undefined;
    this.#restarts.fail();
    this.#lastFailure = `${this.#label} stopped, and is started again after a pause. ${connection.diagnosis()}`.trim();
    this.#surroundings.logger.warn(`${this.#label} stopped. ${connection.diagnosis()}`.trim());
    connection.retire();
  }
}

function failUnsent(error: unknown): never {
  throw new RequestFailure(unsent(messageOf(error)));
}
