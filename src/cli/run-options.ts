import type { Command } from "commander";
import { PawlError } from "../common/errors.js";
import {
  getEntry,
  holdsInexactNumber,
  type Json,
  type JsonObject,
  jsonTypeOf,
  nestsDeeperThan,
  parseJson,
} from "../common/json.js";
import { LIMITS } from "../common/limits.js";
import { suggest, type Workflow } from "../workflow/index.js";
import { collect } from "./command.js";

export interface StartOptions {
  readonly run?: string;
  readonly goal?: string;
  readonly var?: readonly string[];
}

export function withStartOptions(command: Command): Command {
  return command
    .option("--goal <text>", "the goal of a new run")
    .option("--var <name=value>", "a starting value for a new run; may be repeated", collect);
}

/** Reads each `--var` as its variable's type, so that `zip=01234` stays text and `limit=5` is a number. */
export function startingVars(workflow: Workflow, assignments: readonly string[] = []): JsonObject {
  return Object.fromEntries(assignments.map((assignment) => readAssignment(workflow.vars, assignment)));
}

function readAssignment(vars: JsonObject, assignment: string): [string, Json] {
  const [, name, text] = /^([^=]*)=(.*)$/s.exec(assignment) ?? [];
  if (name === undefined || text === undefined) {
    throw new PawlError("invalid_input", `--var ${assignment} has no value.`, { hint: "Write --var NAME=VALUE." });
  }
  const starting = getEntry(vars, name);
  if (starting === undefined) {
    throw new PawlError("invalid_input", `The workflow has no variable ${name}.`, {
      hint: suggest(name, Object.keys(vars), "variables"),
    });
  }
  const value = typeof starting === "string" ? text : parseJson(text);
  if (value && (nestsDeeperThan(value, LIMITS.resultDepth) || holdsInexactNumber(value))) {
    throw new PawlError("invalid_input", `The value of ${name} is nested too deeply, or has too large a number.`, {
      hint: "Give a flatter value, and a long number as text.",
    });
  }
  if (starting === null) return [name, value === undefined ? text : value];
  if (value !== undefined && jsonTypeOf(value) === jsonTypeOf(starting)) return [name, value];
  throw new PawlError("invalid_input", `The variable ${name} has the type ${jsonTypeOf(starting)}.`, {
    hint: `Write its value as JSON, such as --var '${name}=${JSON.stringify(starting)}'.`,
  });
}
