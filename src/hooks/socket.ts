import { rmSync } from "node:fs";
import { connect, createServer } from "node:net";
import type { Readable } from "node:stream";
import { messageOf } from "../common/errors.js";
import { VERSION } from "../common/version.js";
import type { HookAnswer, HookRequest } from "./event.js";

// One request and one answer for each connection, each as JSON up to the end of its direction.

/** What came of a request in another process. */
export type Outcome = { readonly answer: HookAnswer } | { readonly fault: string };

const NOBODY_LISTENS = ["ENOENT", "ECONNREFUSED"];

/** Asks the first of these servers that is there. Undefined when none is, so that nothing has been judged. */
export async function askServers(paths: readonly string[], request: HookRequest): Promise<Outcome | undefined> {
  const message = JSON.stringify({ version: VERSION, request });
  for (const path of paths) {
    try {
      const text = await readAll(connect(path).end(message));
      if (!text) return { fault: "Pawl's server ended before it answered. Try again." };
      const outcome: Outcome | null = JSON.parse(text);
      if (outcome) return outcome;
    } catch (error) {
      if (!NOBODY_LISTENS.includes((error as NodeJS.ErrnoException).code ?? "")) throw error;
    }
  }
  return undefined;
}

/** Answers hooks on a socket. Returns the function that stops it. */
export function answerHooks(
  path: string,
  judge: (request: HookRequest) => Promise<Outcome>,
  onError: (cause: string) => void,
): () => void {
  const server = createServer({ allowHalfOpen: true }, async (socket) => {
    try {
      const { version, request } = JSON.parse(await readAll(socket));
      // After an upgrade, the hook is newer than a running server, and is left to judge for itself.
      socket.end(JSON.stringify(version === VERSION ? await judge(request) : null));
    } catch {
      socket.destroy();
    }
  });
  rmSync(path, { force: true });
  server.on("error", (error) => onError(messageOf(error))).listen(path);
  return () => void server.close();
}

/** Unlike `text` of stream/consumers, this leaves a socket open for the answer, and costs a hook no time to load. */
export function readAll(stream: Readable): Promise<string> {
  return new Promise((resolve, reject) => {
    const chunks: Buffer[] = [];
    stream.on("data", (chunk: Buffer) => chunks.push(chunk));
    stream.on("end", () => resolve(new TextDecoder().decode(Buffer.concat(chunks)))).on("error", reject);
  });
}
