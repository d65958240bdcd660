import { once } from "node:events";
import { chmodSync, rmSync } from "node:fs";
import { createServer, type Server } from "node:http";
import type { AddressInfo } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { promisify } from "node:util";
import { getRequestListener } from "@hono/node-server";
import type { Hono } from "hono";
import { messageOf, PawlError } from "../common/errors.js";
import { isInOwnFolder, makeFolderOf } from "./files.js";
import { urlHostOf } from "./origins.js";
import type { Env } from "./refusal.js";

/** Longer than most clients and load balancers keep a connection, so that they never reuse one that we are closing. */
const KEEP_ALIVE_MS = 75_000;
const DRAIN_MS = 1000;
const LOOPBACK_FOR_WILDCARD: Readonly<Record<string, string>> = { "0.0.0.0": "127.0.0.1", "::": "::1" };

export function createHttpServer(app: Hono<Env>): Server {
  // A workflow's module runs in this process, and expects the real Request and Response.
  const listener = getRequestListener(app.fetch, { overrideGlobalObjects: false });
  return createServer({ keepAliveTimeout: KEEP_ALIVE_MS }, listener);
}

/** Takes no more connections. Once `work` is done, the answers that are on their way get a moment to leave. */
export async function closeServer(server: Server, work?: Promise<void>): Promise<void> {
  server.close();
  await work;
  const countConnections = promisify(server.getConnections).bind(server);
  for (let waitedMs = 0; waitedMs < DRAIN_MS && (await countConnections()); waitedMs += 10) {
    await delay(10);
    server.closeIdleConnections();
  }
  server.closeAllConnections();
}

/** Listens on the first of the ports that is free. */
export async function listenOnPort(server: Server, host: string, [port, ...others]: readonly number[]) {
  try {
    await once(server.listen({ host, port }), "listening");
  } catch (cause) {
    if (others.length) return listenOnPort(server, host, others);
    const hint = "Choose another --port or --host. Port 0 picks a free one.";
    throw new PawlError("refused", `The daemon can't listen on port ${port}: ${messageOf(cause)}`, { hint, cause });
  }
  const bound = server.address() as AddressInfo;
  return { port: bound.port, url: `http://${urlHostOf(LOOPBACK_FOR_WILDCARD[bound.address] ?? host)}:${bound.port}` };
}

/** The caller holds the daemon's lock, so whatever is at the path was left by a daemon that died. */
export async function listenOnSocket(server: Server, path: string): Promise<void> {
  if (process.platform === "win32") return void (await once(server.listen(path), "listening"));
  makeFolderOf(path);
  if (!isInOwnFolder(path)) {
    const hint = "Remove that folder, or set PAWL_HOME to a shorter path, which then holds the socket.";
    throw new PawlError("refused", `The folder of ${path} is open to other users.`, { hint });
  }
  rmSync(path, { force: true });
  // The socket is created within `listen`, and must not be open to others even until the chmod.
  const umask = process.umask(0o177);
  server.listen(path);
  process.umask(umask);
  await once(server, "listening");
  chmodSync(path, 0o600);
}
