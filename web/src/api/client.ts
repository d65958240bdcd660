import { queryOptions, useQuery } from "@tanstack/react-query";
import { createOperatorClient, OperatorError } from "../../../src/operator/client.js";
import { type ClientOptions, send } from "../../../src/operator/transport.js";
import { cache } from "./cache.js";

export type * from "../../../src/operator/types.js";

export interface Session {
  readonly csrfToken: string;
  readonly actor: string;
  readonly role: "approver" | "operator";
  readonly name: string | null;
}

const UNAUTHORIZED = 401;
const SESSION_KEY = ["session"];

const bridge: ClientOptions = {
  async fetch(url, init) {
    const headers = new Headers(init.headers);
    if (init.method) headers.set("x-csrf-token", cache.getQueryData<Session>(SESSION_KEY)?.csrfToken ?? "");
    const response = await fetch(url, { ...init, headers });
    if (response.status === UNAUTHORIZED) forgetSession();
    return response;
  },
};

export const api = createOperatorClient(bridge);

/** Null while nobody is signed in. */
export const sessionQuery = queryOptions({
  queryKey: SESSION_KEY,
  // The sign-in link opens in a tab of its own, and this one should notice.
  refetchOnWindowFocus: "always",
  async queryFn(): Promise<Session | null> {
    try {
      return await (await send(bridge, "session")).json();
    } catch (error) {
      if (error instanceof OperatorError && error.status === UNAUTHORIZED) return null;
      throw error;
    }
  },
});

/** Whether the one who is signed in may see only their approvals. */
export function useIsApprover(): boolean {
  return useQuery(sessionQuery).data?.role === "approver";
}

/** Trades a token for a cookie, so that the page never keeps the token. */
export async function signIn(token: string): Promise<void> {
  const headers = { authorization: `Bearer ${token}` };
  const { path } = await createOperatorClient({ fetch: (url, init) => fetch(url, { ...init, headers }) }).signIn();
  await fetch(path);
  // The address stays, as it may be a notification's link. What an earlier sign-in has loaded goes.
  location.reload();
}

export async function signOut(): Promise<void> {
  await send(bridge, "sign-out", { method: "POST" });
  forgetSession();
}

function forgetSession(): void {
  cache.setQueryData(SESSION_KEY, null);
}
