import { createHmac, randomBytes } from "node:crypto";
import { createExtensibleRedactor, type ExtensibleRedactor } from "../redact/index.js";
import type { Workflow } from "../workflow/index.js";

/** A redactor for a command that opens no ledger. By default, its masks match only within this process. */
export function standaloneRedactor(
  workflow?: Partial<Pick<Workflow, "credentials" | "redact">>,
  fingerprint = randomFingerprints(),
): ExtensibleRedactor {
  return createExtensibleRedactor({ fingerprint, credentials: workflow?.credentials, ...workflow?.redact });
}

function randomFingerprints(): (text: string) => string {
  const key = randomBytes(32);
  return (text) => createHmac("sha256", key).update(text).digest("hex").slice(0, 12);
}
