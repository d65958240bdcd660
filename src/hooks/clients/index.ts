import { claudeCode } from "./claude-code.js";
import type { HookClient } from "./client.js";
import { codex } from "./codex.js";
import { gemini } from "./gemini.js";

/** The clients whose own tools Pawl can govern, by the names that `pawl install` has for them. */
export const HOOK_CLIENTS = { "claude-code": claudeCode, codex, gemini } satisfies Record<string, HookClient>;

export type HookClientName = keyof typeof HOOK_CLIENTS;
