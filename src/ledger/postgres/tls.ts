import { readFileSync } from "node:fs";
import type { ConnectionOptions } from "node:tls";
import { messageOf, PawlError } from "../../common/errors.js";

/** One way to protect a connection. */
export interface Protection {
  /** Undefined leaves it to the driver. */
  readonly ssl: ConnectionOptions | false | undefined;
  /** What the user is told if it comes to this. */
  readonly warning?: string;
}

const MODES = ["disable", "allow", "prefer", "require", "verify-ca", "verify-full"];
/** The parameters that `protectionsOf` reads. */
export const TLS_PARAMETER = /(?<=[?&])ssl(mode|rootcert|cert|key)?=[^&#]*&?/g;

/**
 * The protections that libpq accepts for a URL, strongest first. The driver alone would take every `sslmode` for
 * `verify-full`, and none for `disable`.
 */
export function protectionsOf({ searchParams, hostname }: URL): Protection[] {
  const setting = (name: string) =>
    searchParams.getAll(name).at(-1) || process.env[`PG${name.toUpperCase()}`] || undefined;
  const mode = setting("sslmode");
  const hasDriversWords =
    searchParams.has("uselibpqcompat") || (searchParams.has("ssl") && !searchParams.has("sslmode"));
  if (hasDriversWords || mode === "no-verify" || setting("sslnegotiation") === "direct") return [{ ssl: undefined }];
  if (mode !== undefined && !MODES.includes(mode)) {
    throw new PawlError("invalid_input", "The ledger's sslmode is not valid.", {
      hint: `Use one of ${MODES.join(", ")}.`,
    });
  }
  const isSocket = /^(\/|%2f)/i.test(searchParams.get("host") ?? hostname);
  if (mode === "disable" || isSocket) return [{ ssl: false }];

  const root = setting("sslrootcert");
  const files = {
    ca: root === "system" ? undefined : read(root),
    cert: read(setting("sslcert")),
    key: read(setting("sslkey")),
  };
  const verified = { ssl: files };
  const unverified = { ...files, rejectUnauthorized: false };
  const settleFor = (ssl: Protection["ssl"], lack: string) => ({
    ssl,
    warning: `The connection to the ledger ${lack}, which sslmode=${mode} allows. Use verify-full to refuse that.`,
  });
  if (mode === undefined) {
    const namesFiles = ["sslrootcert", "sslcert", "sslkey"].some((name) => searchParams.has(name));
    return namesFiles || root === "system" ? [verified] : [{ ssl: unverified }, { ssl: false }];
  }
  // Anyone can get a public authority's certificate, so without a root of the user's own only the name proves anything.
  if (mode === "verify-full" || root === "system" || (mode === "verify-ca" && !files.ca)) return [verified];
  const encrypted = files.ca
    ? settleFor({ ...files, checkServerIdentity: () => undefined }, "has a certificate for another host")
    : settleFor(unverified, "has a certificate that can't be verified");
  const isOptional = mode === "allow" || mode === "prefer";
  return [verified, encrypted, ...(isOptional ? [settleFor(false, "is not encrypted")] : [])];
}

function read(path: string | undefined): string | undefined {
  try {
    return path && readFileSync(path, "utf8");
  } catch (cause) {
    const hint = "Check sslrootcert, sslcert and sslkey in the ledger's URL, and the PGSSL variables.";
    throw new PawlError("invalid_input", `Can't read ${path}: ${messageOf(cause)}.`, { hint, cause });
  }
}
