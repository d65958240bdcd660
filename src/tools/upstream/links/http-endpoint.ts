import { parseRetryAfter } from "../../../common/backoff.js";
import type { HttpServer } from "../../../workflow/model.js";
import { lost, unsent } from "../../answers.js";
import { challengeParameter } from "../../oauth/challenge.js";
import type { Authorizer } from "../../oauth/types.js";
import type { Surroundings } from "../../source.js";
import { type Remedy, RequestFailure } from "../failures.js";

/** Statuses that turn a request away unread. Any other, such as a proxy's 502, may come after the tool has run. */
const TURNED_AWAY = new Set([400, 401, 403, 404, 405, 406, 407, 413, 415, 429]);
/** Far more than is shown, so that masking sees the whole of a secret that the shown part begins in. */
const READ_BODY_BYTES = 16_000;
const SHOWN_BODY_CHARS = 1000;
/** In real time. The status is the verdict, and must not wait on a body that never ends. */
const BODY_MS = 1000;
const CHECK_HEADERS = 'Check the credentials in "headers".';

/** Makes the HTTP requests to one server, and says of each failure whether the request can have had an effect. */
export class HttpEndpoint {
  readonly server: HttpServer;
  readonly #surroundings: Surroundings;
  readonly #authorizer: Authorizer | undefined;

  constructor(server: HttpServer, surroundings: Surroundings, authorizer: Authorizer | undefined) {
    this.#authorizer = authorizer;
    this.server = server;
    this.#surroundings = surroundings;
  }

  /** Rejects with a `RequestFailure` when there is no response, or its status is 400 or above. */
  async fetch(url: string | URL, init: RequestInit, { inSession }: { inSession: boolean }): Promise<Response> {
    // A call has had its token prepared before it counts as sent. The SDK reopens streams by itself.
    if (init.method === "GET") await this.#authorizer?.prepare();
    const token = this.#authorizer?.token;
    const response = await fetch(url, token ? withBearer(init, token) : init).catch((error: Error) => {
      const cause = (error.cause ?? error) as NodeJS.ErrnoException;
      const verdict = neverConnected(cause) ? unsent : lost;
      throw new RequestFailure(
        verdict(`The connection to ${new URL(url).host} failed (${cause.code ?? cause.message}).`),
      );
    });
    const { status } = response;
    if (status < 400) return response;

    const { remedy, advice } = await this.#diagnose(response, inSession, token);
    const said = this.#surroundings
      .maskText(await startOfBody(response))
      .replaceAll(/\s+/g, " ")
      .trim();
    const quote = said ? `: ${said.slice(0, SHOWN_BODY_CHARS).replace(/\.$/, "")}` : "";
    const verdict = TURNED_AWAY.has(status) ? unsent : lost;
    throw new RequestFailure(verdict(`It answered HTTP ${status}${quote}. ${advice ?? ""}`.trim()), { status, remedy });
  }

  #credentialAdvice(scope?: string): string {
    return this.#authorizer?.advice(scope) ?? CHECK_HEADERS;
  }

  async #diagnose(
    { status, headers }: Response,
    inSession: boolean,
    token: string | undefined,
  ): Promise<{ remedy?: Remedy; advice?: string }> {
    // The specification's answer to an unknown session is 404. Many servers give 400, which may mean anything else too.
    if (inSession && (status === 404 || status === 400)) {
      const advice = "The session seems to have expired, and the next call opens a new one.";
      return { remedy: { is: "new_session", isSafeForWrites: status === 404 }, advice };
    }
    const pauseMs = parseRetryAfter(headers.get("retry-after"), this.#surroundings.clock.now());
    if ((status === 429 || status === 503) && pauseMs !== undefined) {
      const advice = `It asks for a pause of ${Math.ceil(pauseMs / 1000)} s.`;
      return { remedy: { is: "pause", pauseMs, isSafeForWrites: status === 429 }, advice };
    }
    if (status === 401) {
      const mayRenew = await this.#authorizer?.noteRefusal(token).catch(() => false);
      return {
        remedy: mayRenew ? { is: "new_token", isSafeForWrites: true } : undefined,
        advice: this.#credentialAdvice(),
      };
    }
    if (status === 403) {
      const scope = challengeParameter(headers, "scope");
      if (scope) return { advice: `It needs the scope "${scope}". ${this.#credentialAdvice(scope)}` };
      return token ? {} : { advice: CHECK_HEADERS };
    }
    if (status !== 404 && status !== 405) return {};
    return this.server.type === "sse"
      ? { advice: 'Check "url", and leave out "type: sse" for a Streamable HTTP server.' }
      : { advice: 'Check that "url" is a Streamable HTTP endpoint. An HTTP+SSE server needs "type: sse".' };
  }
}

/**
 * Passes a response on, showing each chunk's size to `admit`, and ends it early when that returns false. `onEnd` is
 * called however the body ends.
 */
export function metered(response: Response, admit: (bytes: number) => boolean, onEnd: () => void): Response {
  const meter = new TransformStream<Uint8Array, Uint8Array>({
    transform: (chunk, stream) => (admit(chunk.length) ? stream.enqueue(chunk) : stream.terminate()),
  });
  // The SDK parses a stream in microtasks, so one turn later an answer that was in it has been delivered.
  const ended = () => void setImmediate(onEnd);
  response.body?.pipeTo(meter.writable).then(ended, ended);
  return new Response(meter.readable, response);
}

/** The SDK sends every request to the origin of the server's `url`, and a redirect is left for it to judge. */
function withBearer(init: RequestInit, token: string): RequestInit {
  const headers = new Headers(init.headers);
  headers.set("authorization", `Bearer ${token}`);
  return { ...init, headers, redirect: "manual" };
}

async function startOfBody({ body }: Response): Promise<string> {
  const chunks: Uint8Array[] = [];
  let bytes = 0;
  const sink = new WritableStream<Uint8Array>({
    write(chunk, stream) {
      chunks.push(chunk);
      bytes += chunk.length;
      if (bytes >= READ_BODY_BYTES) stream.error();
    },
  });
  await body?.pipeTo(sink, { signal: AbortSignal.timeout(BODY_MS) }).catch(() => {});
  return Buffer.concat(chunks).toString("utf8", 0, READ_BODY_BYTES);
}

function neverConnected(error: NodeJS.ErrnoException): boolean {
  if (error instanceof AggregateError) return error.errors.every(neverConnected);
  return error.syscall === "connect" || error.syscall === "getaddrinfo" || error.code === "UND_ERR_CONNECT_TIMEOUT";
}
