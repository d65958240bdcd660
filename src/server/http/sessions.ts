import type { Identity } from "../../common/identity.js";
import { conversationOf, ELICITATION_MODES } from "../../runs/index.js";
import { type ClientInfo, initializeRequest } from "../handshake.js";
import type { Served } from "../served.js";
import { McpSession } from "../session.js";
import { chooseView, type ViewChoice } from "../views.js";
import type { Agent, EndpointOptions } from "./options.js";
import { type Introduction, SessionIds } from "./session-ids.js";
import { SessionTransport } from "./session-transport.js";

const MOST_SESSIONS_PER_TOKEN = 2000;
const ENDED_IDS_KEPT = 10_000;
const KEEP_ALIVE_MS = 15_000;

export interface Session {
  readonly id: string;
  readonly owner: string;
  /** As of the latest request, since an owner may come back with a new JWT. */
  identity: Identity;
  readonly mcp: McpSession;
  readonly transport: SessionTransport;
}

/** The 2025-era sessions of one workflow. Each belongs to the token that opened it. */
export class Sessions {
  readonly #options: EndpointOptions;
  readonly #ids: SessionIds;
  readonly #sessions = new Map<string, Session>();
  /** So that a session which its client ended is not taken up again. Oldest first. */
  readonly #ended = new Set<string>();
  readonly #timer: NodeJS.Timeout;
  #served: Served;

  constructor(served: Served, options: EndpointOptions) {
    this.#served = served;
    this.#options = options;
    this.#ids = new SessionIds(options.secret);
    this.#timer = setInterval(() => this.#closeIdle(), Math.min(KEEP_ALIVE_MS, options.idleMs / 2));
  }

  get size(): number {
    return this.#sessions.size;
  }

  /** Undefined when the token has all the sessions that it may, and none is idle. */
  open(
    agent: Agent,
    { name, modes }: ClientInfo,
    wanted: { view: ViewChoice; keepStructured: boolean },
  ): Session | undefined {
    const client = name.slice(0, 100);
    const view = chooseView(wanted.view, client);
    // Such a session holds no run of its own, so any replica can serve it, and so can this one after a restart.
    const isPortable = view === "fixed" || agent.runName !== undefined;
    const introduction = {
      client,
      view,
      canElicit: modes.includes("form"),
      opensUrls: modes.includes("url"),
      keepStructured: wanted.keepStructured,
    };
    return this.#create(this.#ids.mint(agent.owner, isPortable ? introduction : undefined), agent, introduction);
  }

  /** Another token's session looks like none. */
  async find(agent: Agent, id: string): Promise<Session | undefined> {
    const known = this.#sessions.get(id);
    if (known) return known.owner === agent.owner ? Object.assign(known, { identity: agent.identity }) : undefined;
    const introduction = this.#ended.has(id) ? undefined : this.#ids.read(agent.owner, id);
    const session = introduction && this.#create(id, agent, introduction);
    if (!session) return undefined;
    // Repeats the handshake that the client made with another process. Its answer goes nowhere.
    const modes = ELICITATION_MODES.filter((mode) =>
      mode === "form" ? introduction.canElicit : introduction.opensUrls,
    );
    const client = { name: introduction.client, modes };
    session.transport.onmessage?.(initializeRequest("pawl-introduction", client));
    await new Promise(setImmediate);
    return session;
  }

  async end(session: Session): Promise<void> {
    this.#ended.add(session.id);
    const [oldest = ""] = this.#ended;
    if (this.#ended.size > ENDED_IDS_KEPT) this.#ended.delete(oldest);
    await session.mcp.close();
  }

  switchTo(served: Served): void {
    this.#served = served;
    for (const { mcp } of this.#sessions.values()) mcp.switchTo(served);
  }

  /** Resolves once the requests under way are answered. */
  async close(): Promise<void> {
    clearInterval(this.#timer);
    await Promise.all([...this.#sessions.values()].map(({ mcp }) => mcp.leave().then(() => mcp.close())));
  }

  #create(
    id: string,
    { owner, identity, runName }: Agent,
    { view, keepStructured }: Introduction,
  ): Session | undefined {
    if (!this.#makeRoom(owner)) return undefined;
    const onClose = () => void this.#sessions.delete(id);
    const mcp = new McpSession(this.#served, {
      owner,
      identify: () => session.identity,
      runName,
      view,
      keepStructured,
      // The same in every process that takes the session up.
      conversation: conversationOf("connection", id),
      onClose,
      observe: this.#options.observe,
    });
    const session: Session = { id, owner, identity, mcp, transport: new SessionTransport() };
    this.#sessions.set(id, session);
    void mcp.connect(session.transport);
    return session;
  }

  /** Many clients never end their sessions, so the longest idle one gives way. */
  #makeRoom(owner: string): boolean {
    if (this.#sessions.size < MOST_SESSIONS_PER_TOKEN) return true;
    const own = [...this.#sessions.values()].filter((session) => session.owner === owner);
    if (own.length < MOST_SESSIONS_PER_TOKEN) return true;
    const idleSince = ({ transport }: Session) => transport.idleSince ?? Infinity;
    const idlest = own.reduce((one, other) => (idleSince(other) < idleSince(one) ? other : one));
    if (idleSince(idlest) === Infinity) return false;
    void idlest.mcp.close();
    return true;
  }

  #closeIdle(): void {
    const idleBefore = Date.now() - this.#options.idleMs;
    for (const { mcp, transport } of this.#sessions.values()) {
      if ((transport.idleSince ?? Infinity) <= idleBefore) void mcp.close();
      else transport.keepAlive();
    }
  }
}
