import type { ServerResponse } from "node:http";
import { isJsonObject, type Json } from "../../common/json.js";
import { Connection, clientActor } from "../connection.js";
import { answer, describeServer, hasMethod, METHODS } from "../methods.js";
import { listen } from "../relayed/index.js";
import { createHttpHandler, type HttpHandler, type Service } from "../sdk/v2.js";
import type { Served } from "../served.js";
import { Backlog } from "./backlog.js";
import type { Agent, EndpointOptions } from "./options.js";

/** Serves revision 2026-07-28, in the `fixed` view. No run is kept from one request to the next. */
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

  async handle(
    { web, outgoing }: { web: Request; outgoing: ServerResponse },
    body: Json,
    agent: Agent,
    keepStructured: boolean,
  ): Promise<Response> {
    const backlog = this.#backlogOf(`${agent.owner} ${clientNameOf(body)}`);
    const refusal = backlog.refusal();
    if (refusal) return refusal;
    const isConnected = await new Promise<boolean>((start) => backlog.admit(outgoing, body, outgoing, start));
    try {
      return isConnected ? await this.#handler(web, body, this.#serviceFor(agent, keepStructured)) : new Response();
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
    const options = { owner, identify: () => identity, runName, view: "fixed", keepStructured } as const;
    return {
      description: describeServer(served, { ...options, hasSession: false }),
      methods: [...METHODS.keys()].filter((method) => hasMethod(served, method)),
      listen: (params, tell) =>
        listen(params, tell, (notify) => new Connection(served.runs, { ...options, actor: clientActor(), notify })),
      answer: async (request) => {
        const connection = new Connection(served.runs, { ...options, actor: clientActor(request.client) });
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
