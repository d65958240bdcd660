import { realpath } from "node:fs/promises";
import { messageOf, PawlError } from "../common/errors.js";
import type { JsonObject } from "../common/json.js";
import type { Env } from "../workflow/compile/environment.js";
import {
  type Catalog,
  type Difference,
  inspectWorkflow,
  type Lock,
  type Workflow,
  WorkflowError,
} from "../workflow/index.js";
import {
  changedFields,
  compare,
  type FieldChange,
  KIND_NAMES,
  lockPathOf,
  lockText,
  readLock,
  toEntry,
  usedDefinitions,
  usesServer,
} from "../workflow/lock/index.js";
import type { ListServers } from "./fetch-catalog.js";
import { failToWrite, replaceFile } from "./files.js";
import { standaloneRedactor } from "./redactor.js";

export interface LockReport {
  readonly file: string;
  /** Why there was no lock to compare with. */
  readonly fault?: string;
  readonly differences: readonly (Difference & { readonly fields: FieldChange[] })[];
  readonly written: boolean;
}

interface LockOptions {
  readonly listServers: ListServers;
  /** Only compares. */
  readonly check?: boolean;
  readonly env?: Env;
}

/** Compares a workflow's servers with its lock, and writes the lock anew if they differ. */
export async function lockWorkflow(path: string, { listServers, check, env }: LockOptions): Promise<LockReport> {
  const { workflow, diagnostics, render } = await inspectWorkflow(path, { env, ignoreLock: true });
  if (!workflow) throw new WorkflowError(render(diagnostics), diagnostics);
  const file = lockPathOf(path);
  const found = await readLock(file).then((lock) => lock ?? `There is no lock ${file}.`, messageOf);
  const [earlier, fault] = typeof found === "string" ? [{}, found] : [found];

  // A mask has no fingerprint, which would differ each time.
  const redactor = standaloneRedactor(workflow, () => "");
  const catalog = requireAll(await listServers(withUsedServers(workflow), redactor));
  const entryOf = (live: JsonObject) => toEntry(workflow, live, redactor.maskText);
  const differences = [...new Set([...Object.keys(earlier), ...catalog.keys()])]
    .sort()
    .flatMap((server) => compare(workflow, earlier, server, catalog.get(server) ?? { tools: new Map() }))
    .map(({ difference, locked, live }) => ({ ...difference, fields: changedFields(locked, live && entryOf(live)) }));

  const written = !check && (fault !== undefined || differences.length > 0);
  if (written) {
    const plain = await listServers(withUsedServers(workflow), redactor, { elicitationModes: [] });
    await save(file, lockText(lockOf(workflow, { catalog, plain }, entryOf)));
  }
  return { file, fault, differences, written };
}

function withUsedServers(workflow: Workflow): Workflow {
  const servers = Object.entries(workflow.servers).filter(([name]) => usesServer(workflow, name));
  return { ...workflow, servers: Object.fromEntries(servers), builtIn: new Map() };
}

function requireAll(catalog: Catalog): Catalog {
  const faults = [...catalog.values()].flatMap(({ fault }) => fault ?? []);
  if (faults.length === 0) return catalog;
  throw new PawlError("refused", faults.join("\n"), {
    hint: "A lock needs every server that is in use, so it was left as it is. Start that server by hand to see what it lacks.",
  });
}

/** `plain` is what the servers offer to a client that can answer no questions. */
function lockOf(
  workflow: Workflow,
  { catalog, plain }: { catalog: Catalog; plain: Catalog },
  entryOf: (live: JsonObject) => JsonObject,
): Lock {
  const servers = [...catalog].map(([server, listing]) => {
    const other = plain.get(server);
    const kinds = KIND_NAMES.flatMap((kind) => {
      const entries = [...usedDefinitions(workflow, server, listing, kind)].map(([name, live]) => [
        name,
        { ...entryOf(live), ...(!other?.fault && other?.[kind]?.has(name) === false && { needs_elicitation: true }) },
      ]);
      return entries.length > 0 ? [[kind, Object.fromEntries(entries)]] : [];
    });
    return [server, Object.fromEntries(kinds)];
  });
  return Object.fromEntries(servers);
}

async function save(path: string, text: string): Promise<void> {
  try {
    const target = await realpath(path).catch(() => path);
    await replaceFile(target, text);
  } catch (cause) {
    failToWrite(path, cause, "Check that you may write to the workflow's folder.");
  }
}
