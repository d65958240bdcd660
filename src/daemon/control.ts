import { type IncomingMessage, request } from "node:http";
import { Readable } from "node:stream";
import { messageOf, PawlError } from "../common/errors.js";
import { instancesOf, isInOwnFolder } from "./files.js";

const STATUS_TIMEOUT_MS = 10_000;
const NOBODY_LISTENS = ["ENOENT", "ENOTDIR", "ECONNREFUSED", "ENOTSOCK"];

export interface DaemonStatus {
  readonly pid: number;
  readonly url: string;
  readonly socket: string;
  readonly version: string;
  readonly workflows: readonly {
    name: string;
    path: string;
    url: string;
    /** Why the file's latest edit is not being served. */
    fault?: string;
    /** What its lock keeps back. */
    withheld?: string[];
    warnings?: readonly string[];
  }[];
}

/** The daemons that serve a ledger from this home. Only PostgreSQL can have more than one. */
export async function findDaemons(ledger: string | undefined): Promise<DaemonStatus[]> {
  const sockets = instancesOf(ledger).map(({ socket }) => socket);
  const ask = (socket: string) => control<DaemonStatus>(socket, "", { signal: AbortSignal.timeout(STATUS_TIMEOUT_MS) });
  return (await Promise.all(sockets.map(ask))).flatMap((status) => status ?? []);
}

/** Resolves once the daemon has finished its writes and let go of its port. */
export async function stopDaemon({ socket }: DaemonStatus): Promise<void> {
  await control(socket, "/stop", { method: "POST" });
}

export async function mintSignInLink({ socket }: DaemonStatus): Promise<{ url: string }> {
  const link = await control<{ url: string }>(socket, "/sign-in", { method: "POST" });
  if (link) return link;
  throw new PawlError("refused", "The daemon has just stopped.", { hint: "Try again." });
}

/** Like `fetch`, over a daemon's socket. Resolves to undefined when nobody listens there, and nothing was sent. */
export async function fetchOver(socketPath: string, web: Request): Promise<Response | undefined> {
  if (!isInOwnFolder(socketPath)) return undefined;
  const { pathname, search } = new URL(web.url);
  const { method, signal } = web;
  const options = { socketPath, path: pathname + search, method, headers: Object.fromEntries(web.headers), signal };
  const body = Buffer.from(await web.arrayBuffer());
  const incoming = await new Promise<IncomingMessage | undefined>((resolve, reject) => {
    request({ ...options, agent: false }, resolve)
      .on("error", (error: NodeJS.ErrnoException) =>
        NOBODY_LISTENS.includes(error.code ?? "") ? resolve(undefined) : reject(error),
      )
      .end(body);
  });
  if (!incoming) return undefined;
  const init = { status: incoming.statusCode, headers: incoming.headers as Record<string, string> };
  return new Response(Readable.toWeb(incoming) as ReadableStream, init);
}

async function control<Answer>(socket: string, path: string, init: RequestInit): Promise<Answer | undefined> {
  try {
    const response = await fetchOver(socket, new Request(`http://localhost/daemon${path}`, init));
    return (await response?.json()) as Answer | undefined;
  } catch (cause) {
    // It ended as we spoke.
    if (["ECONNRESET", "EPIPE"].includes((cause as NodeJS.ErrnoException).code ?? "")) return undefined;
    const message = `The daemon at ${socket} did not answer: ${messageOf(cause)}`;
    throw new PawlError("refused", message, { hint: "Try again. If it is stuck, end its process.", cause });
  }
}
