import { lstatSync, realpathSync } from "node:fs";
import { format, parse } from "node:path";
import stringify from "safe-stable-stringify";
import * as z from "zod";
import { messageOf, PawlError } from "../../common/errors.js";
import { type Json, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { isPlaceholder } from "../../common/paths.js";
import { printable } from "../../common/printable.js";
import { formatPath } from "../findings.js";
import type { Lock } from "../model.js";
import { readText } from "../source/read-text.js";
import { KIND_NAMES, KINDS } from "./kinds.js";

const FORMAT_VERSION = 1;
const HINT = "Restore it from version control, or write it anew with pawl lock. Nothing is served with a broken lock.";

const kinds = KIND_NAMES.map((kind) => [kind, z.record(z.string(), KINDS[kind].shape).optional()]);
const lockFile = z.strictObject({
  pawl_lock: z.literal(FORMAT_VERSION),
  servers: z.record(z.string(), z.strictObject(Object.fromEntries(kinds))),
});

/** A link to nowhere counts, so that it is a broken lock and not an absent one. */
const isPresent = (path: string) => lstatSync(path, { throwIfNoEntry: false }) !== undefined && !isPlaceholder(path);

/** Where a workflow's lock is, or would be. A workflow that is reached through a link keeps its lock. */
export function lockPathOf(workflowPath: string): string {
  const own = beside(workflowPath);
  try {
    return [own, beside(realpathSync(workflowPath))].find(isPresent) ?? own;
  } catch {
    // The workflow is yet to be written, or whoever reads it reports why it can't be read.
    return own;
  }
}

function beside(path: string): string {
  const { dir, name } = parse(path);
  return format({ dir, name, ext: ".lock.json" });
}

/** Undefined only when there is no such file. */
export async function readLock(path: string): Promise<Lock | undefined> {
  if (!isPresent(path)) return undefined;
  const text = await readText(path, LIMITS.generatedFileBytes);
  const broken = (why: string) => new PawlError("invalid_input", `The lock ${path} is broken: ${why}.`, { hint: HINT });
  let json: Json;
  try {
    json = JSON.parse(text) as Json;
  } catch (error) {
    throw broken(`it is not valid JSON (${printable(messageOf(error))})`);
  }
  if (nestsDeeperThan(json, LIMITS.resultDepth)) throw broken("it is nested too deeply");
  const [issue] = lockFile.safeParse(json, { jitless: true }).error?.issues ?? [];
  if (issue) throw broken(`${issue.message} at ${formatPath(issue.path.map(String)) || "its top level"}`);
  return (json as { servers: Lock }).servers;
}

/** Keys are sorted, and characters that a reviewer would not see are written as escapes. */
export function lockText(lock: Lock): string {
  return `${printable(stringify({ pawl_lock: FORMAT_VERSION, servers: lock }, null, 2) ?? "", { lines: true })}\n`;
}
