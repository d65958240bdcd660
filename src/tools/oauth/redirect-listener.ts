import { randomBytes } from "node:crypto";
import { once } from "node:events";
import { createServer } from "node:http";
import type { AddressInfo } from "node:net";

const PATH = "/callback";

/** Where the browser comes back to after the user has decided (RFC 8252). */
export interface RedirectListener {
  readonly url: string;
  readonly state: string;
  /** The query of the first request that carries `state`. */
  readonly arrival: Promise<URLSearchParams>;
  close(): void;
}

export async function listenForRedirect(port = 0): Promise<RedirectListener> {
  const state = randomBytes(32).toString("base64url");
  const server = createServer();
  const arrival = new Promise<URLSearchParams>((resolve) => {
    server.on("request", ({ url = "" }, response) => {
      const query = new URLSearchParams(url.startsWith(`${PATH}?`) ? url.slice(PATH.length) : "");
      const isExpected = query.get("state") === state;
      response.writeHead(isExpected ? 200 : 400, { "content-type": "text/plain; charset=utf-8" });
      if (isExpected) response.end("You can close this page. Pawl goes on in your terminal.\n", () => resolve(query));
      else response.end("This is not the sign-in that Pawl is waiting for.\n");
    });
  });
  await once(server.listen(port, "127.0.0.1"), "listening").catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(`Pawl can't listen on port ${port} (${code}).`);
  });
  const url = `http://127.0.0.1:${(server.address() as AddressInfo).port}${PATH}`;
  return { url, state, arrival, close: () => server.close().closeAllConnections() };
}
