import { EventEmitter, on, once } from "node:events";
import { createServer } from "node:http";
import { networkInterfaces } from "node:os";
import { text } from "node:stream/consumers";

/** A sub-agent's task holds this, which tells its requests from those of the main chat. */
export const SUB_AGENT = "You are the sub-agent.";

/** The model's side of one conversation. A request stays open until the test says what the model does next. */
class Conversation {
  readonly #arrivals = new EventEmitter();
  readonly #requests = on(this.#arrivals, "request");
  readonly #name;
  #calls = 0;
  /** The open request: its `tools`, its `results` by call id, its whole `text`, and `reply`. */
  request;

  constructor(name) {
    this.#name = name;
  }

  receive(request) {
    this.#arrivals.emit("request", request);
  }

  fail(error) {
    if (this.#arrivals.listenerCount("error") > 0) this.#arrivals.emit("error", error);
  }

  async next() {
    [this.request] = (await this.#requests.next()).value;
    return this.request;
  }

  /** Calls a tool, and resolves to what the model is shown of its result. */
  async call({ tool, input }) {
    const id = `call_${this.#name}_${++this.#calls}`;
    this.request.reply({ id, tool, input });
    return (await this.next()).results.get(id);
  }

  endTurn() {
    this.request.reply({ text: "Done." });
  }
}

export async function listen(answer) {
  const isOffline = Object.keys(networkInterfaces()).every((name) => name === "lo");
  if (!isOffline) throw new Error("Real clients run only without a network. Use `npm run test:clients`.");
  const server = createServer(answer);
  await once(server.listen(0, "127.0.0.1"), "listening");
  const close = () => server.close().closeAllConnections();
  return { url: `http://127.0.0.1:${server.address().port}`, close };
}

/** Serves one of the APIs in apis.ts. */
export async function startModel(api) {
  const [main, subAgent] = [new Conversation("main"), new Conversation("sub")];
  const server = await listen(async (incoming, response) => {
    const body = await text(incoming);
    if (!api.path.test(incoming.url)) return response.writeHead(404).end();
    const { tools, results, prompt } = api.read(JSON.parse(body));
    const reply = (step) => {
      response.writeHead(200, { "content-type": "text/event-stream" });
      for (const event of api.write(step)) {
        response.write(`${event.type ? `event: ${event.type}\n` : ""}data: ${JSON.stringify(event)}\n\n`);
      }
      response.end();
    };
    // A request without tools asks for a title or the like.
    if (tools.length === 0) return reply({ text: "{}" });
    (prompt.includes(SUB_AGENT) ? subAgent : main).receive({ tools, results: new Map(results), text: body, reply });
  });
  return { ...server, main, subAgent };
}
