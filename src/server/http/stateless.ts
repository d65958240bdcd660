import { isJsonObject, type Json } from "../../common/json.js";
import { Connection, clientActor } from "../connection.js";
import { answer, describeServer, hasMethod, METHODS } from "../methods.js";
import { listen, type Notify } from "../relayed/index.js";
import { createHttpHandler, type HttpHandler, type HttpRequest, type Service } from "../sdk/v2.js";
import type { Served } from "../served.js";
import { Backlog } from "./backlog.js";
import type { Agent, EndpointOptions } from "./options.js";

/** Serves revision 2026-07-28, in the `fixed` view. Each request has a connection of its own. */
export class StatelessServer {
  readonly #served: () => Served;
  readonly #options: EndpointOptions;
  readonly #handler: HttpHandler;
  /** By token and client name, which is all that tells one client from another here. */
  readonly #backlogs = new Map<string, Backlog>();

  constructor(served: () => Served, options: EndpointOptions) {
    this.#served = served;
    this.#options = options;
    this.#handler = createHttpHandler(options.secret);
  }

  async handle(request: HttpRequest, body: Json, agent: Agent, keepStructured: boolean): Promise<Response | undefined> {
    const { outgoing } = request;
    const backlog = this.#backlogOf(`${agent.owner} ${clientNameOf(body)}`);
    const refusal = backlog.refusal();
    if (refusal) return refusal;
    const isConnected = await new Promise<boolean>((start) => backlog.admit(outgoing, body, outgoing, start));
    try {
      return isConnected ? await this.#handler(request, body, this.#serviceFor(agent, keepStructured)) : new Response();
    } finally {
      // By then the answer has been written, and counts as unread.
      setImmediate(() => backlog.pacer.finish(outgoing));
    }
  }

  #backlogOf(client: string): Backlog {
    const known = this.#backlogs.get(client);
    if (known) return known;
    for (const [other, { isEmpty }] of this.#backlogs) if (isEmpty) this.#backlogs.delete(other);
    const backlog = new Backlog();
    this.#backlogs.set(client, backlog);
    return backlog;
  }

  #serviceFor({ owner, identity, runName }: Agent, keepStructured: boolean): Service {
    const served = this.#served();
    const identify = () => identity;
    const connect = (actor: string, notify?: Notify) =>
      new Connection(served.runs, {
        owner,
        actor,
        identify,
        runName,
        view: "fixed",
        keepStructured,
        notify,
        isPerRequest: true,
      });
    return {
      description: describeServer(served, { view: "fixed", runName, hasSession: false }),
      methods: [...METHODS.keys()].filter((method) => hasMethod(served, method)),
      listen: (params, tell) => listen(params, tell, (notify) => connect(clientActor(), notify)),
      answer: async (request) => {
        const connection = connect(clientActor(request.client));
        try {
          return await answer(request, { served, connection, owner, observe: this.#options.observe });
        } finally {
          connection.close();
        }
      },
    };
  }
}

function clientNameOf(body: Json): string {
  let part: Json | undefined = body;
  for (const key of ["params", "_meta", "io.modelcontextprotocol/clientInfo", "name"]) {
    part = isJsonObject(part) ? part[key] : undefined;
  }
  return typeof part === "string" ? part.slice(0, 100) : "";
}
