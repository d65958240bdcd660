import { messageOf, PawlError } from "../../common/errors.js";
import { errorCodeOf } from "../files.js";
import { type Protection, protectionsOf, TLS_PARAMETER } from "./tls.js";

const HINTS: readonly [RegExp, string][] = [
  [/^28/, "Check the user and the password in the URL, or in PGPASSWORD."],
  [/CERT|SIGNATURE/, "Give the server's authority as sslrootcert=FILE, and the host by a name in its certificate."],
  [/^3D000/, "Create the database first, such as with `createdb`. Pawl creates only its tables."],
  [/^42501/, "Let this user create and use the schema `pawl` in that database."],
  [/^25006/, "Point the URL at the primary server, and at a database that can be written."],
  [/^53/, "The server has run out of disk, memory or connections."],
  [/^23/, "Run `pawl verify`: the ledger seems to have been changed outside pawl."],
];
const AWAY_HINT = "Check that PostgreSQL is running and can be reached. Pawl reconnects by itself.";

/** A PostgreSQL URL, and how to speak of it without giving away its password. */
export class Address {
  readonly location: string;
  /** To be tried in this order. */
  readonly protections: readonly Protection[];
  readonly #url: string;

  constructor(url: string) {
    // A URL may leave out the host, as in postgres://user@/db?host=/run/postgresql, which the parser does not allow.
    const parsed = URL.parse(url) ?? URL.parse(url.replace("@/", "@localhost/"));
    // An @ further on means that a character of the password was taken for the end of the host.
    if (!parsed || /@/.test(parsed.pathname + parsed.hash) || (!parsed.username && /^[^=]*@/.test(parsed.search))) {
      throw new PawlError("invalid_input", "The ledger's PostgreSQL URL is not valid.", {
        hint: "Write postgres://USER:PASSWORD@HOST:PORT/DATABASE, and percent-encode any / ? # or @ in the password.",
      });
    }
    parsed.password = "";
    for (const name of [...parsed.searchParams.keys()]) if (/password/i.test(name)) parsed.searchParams.delete(name);
    this.location = parsed.href;
    this.protections = protectionsOf(parsed);
    this.#url = url;
  }

  /** The driver lets a URL's parameters override its `ssl` option, so they are left out when that is given. */
  reveal({ ssl }: Protection): string {
    return ssl === undefined ? this.#url : this.#url.replaceAll(TLS_PARAMETER, "");
  }

  /** The driver's error is not kept as the cause, because it can hold the client and so the password. */
  explain(error: unknown): PawlError {
    const code = errorCodeOf(error);
    const hint = HINTS.find(([codes]) => codes.test(code))?.[1] ?? AWAY_HINT;
    const message = `The ledger at ${this.location} cannot be used: ${messageOf(error) || code}.`;
    return new PawlError("ledger_unavailable", message, { hint });
  }
}
