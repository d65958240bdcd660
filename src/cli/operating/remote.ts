import type { Command } from "commander";
import { PawlError } from "../../common/errors.js";
import { withoutSlash } from "../../common/urls.js";
import { findDaemons } from "../../daemon/control.js";
import { createOperatorClient, type OperatorClient } from "../../operator/client.js";
import { addCommand, type CommonOptions } from "../command.js";
import { notEmpty } from "../option-values.js";

export interface RemoteOptions extends CommonOptions {
  readonly url?: string;
  readonly token?: string;
}

/** A daemon that is reached over HTTP, as the bearer of a token. */
export interface Remote {
  readonly url: string;
  readonly client: OperatorClient;
}

/** Adds a command that someone with a token can use, on a machine that has no ledger. */
export function addRemoteCommand(...command: Parameters<typeof addCommand>): Command {
  return addCommand(...command)
    .option("--url <url>", "the daemon to ask with a token (default: PAWL_URL, else this ledger's daemon)", notEmpty)
    .option(
      "--token <token>",
      "an approver's or operator's token, or a JWT (default: PAWL_TOKEN, given a URL)",
      notEmpty,
    );
}

/** Adds the daemon that the options or the environment name. PAWL_TOKEN alone names none, since it may be an agent's. */
export async function withRemote<Options extends RemoteOptions>(
  options: Options,
): Promise<Options & { remote?: Remote }> {
  const { PAWL_URL, PAWL_TOKEN } = process.env;
  if (!options.url && !options.token && !(PAWL_URL && PAWL_TOKEN)) return options;

  const token = (options.token ?? PAWL_TOKEN ?? "").trim();
  if (!/^[!-~]+$/.test(token)) {
    const hint = "Set PAWL_TOKEN, or give --token, to a JWT or to what `pawl token create` printed.";
    throw new PawlError("invalid_input", token ? "That is not a token." : "A daemon's URL needs a token.", { hint });
  }
  const url = withoutSlash(options.url || PAWL_URL || (await findDaemons(options.ledger))[0]?.url || "");
  if (!/^https?:$/.test(URL.parse(url)?.protocol ?? "")) {
    const hint = "Set PAWL_URL, or give --url, to an address such as https://pawl.example.com.";
    throw new PawlError("invalid_input", "A token needs the URL of a daemon.", { hint });
  }
  const send = (to: string, init: RequestInit) =>
    fetch(to, { ...init, headers: { ...init.headers, authorization: `Bearer ${token}` } });
  return { ...options, remote: { url, client: createOperatorClient({ baseUrl: url, fetch: send }) } };
}
