import { isJsonObject, type Json } from "../../common/json.js";
import type { Findings, Path } from "../findings.js";

export type Env = Readonly<Record<string, string | undefined>>;

const REFERENCE = /\$\{([A-Za-z_]\w*)(?::-([^{}]*))?\}|\$\{(?:env|input):(\w+)\}/g;

/** Whether any text in it has a `${VAR}`. */
export function mentionsEnvironment(json: Json | undefined): boolean {
  return JSON.stringify(json ?? null).search(REFERENCE) >= 0;
}

export interface Expanded {
  readonly text: string;
  /** What the environment put into it. */
  readonly taken: readonly { name: string; value: string }[];
  /** False when a variable was not set, and its reference is still there. */
  readonly isComplete: boolean;
}

/** Fills in `${VAR}` and `${VAR:-default}`. No finding ever quotes a value. */
export class Environment {
  readonly #env: Env;
  readonly #findings: Findings;
  readonly #allowUnset: boolean;
  /** All that has been read so far. */
  readonly taken: { name: string; value: string }[] = [];

  constructor(env: Env, findings: Findings, allowUnset: boolean) {
    this.#env = env;
    this.#findings = findings;
    this.#allowUnset = allowUnset;
  }

  expand(written: string | number | boolean, at: Path): Expanded {
    const taken: { name: string; value: string }[] = [];
    let isComplete = true;
    const text = String(written).replaceAll(REFERENCE, (near, name?: string, fallback?: string, other?: string) => {
      const value = name === undefined ? undefined : this.#env[name];
      if (name && typeof value === "string" && (value !== "" || fallback === undefined)) {
        taken.push({ name, value });
        return value;
      }
      if (fallback !== undefined) return fallback;
      isComplete = false;
      if (name) this.#reportUnset(name, at, near);
      else
        this.#findings.error("invalid_value", at, `${near} is one client's own syntax`, {
          hint: `Write \${${other}}.`,
          near,
        });
      return near;
    });
    this.taken.push(...taken);
    return { text, taken, isComplete };
  }

  expandAll(json: Json, at: Path): Json {
    if (typeof json === "string") return this.expand(json, at).text;
    if (Array.isArray(json)) return json.map((element, index) => this.expandAll(element, [...at, index]));
    if (!isJsonObject(json)) return json;
    return Object.fromEntries(Object.entries(json).map(([key, entry]) => [key, this.expandAll(entry, [...at, key])]));
  }

  #reportUnset(name: string, at: Path, near: string): void {
    this.#findings[this.#allowUnset ? "warning" : "error"](
      "unset_env",
      at,
      `the environment variable ${name} is not set`,
      {
        hint: "Set it where pawl is started, such as in the client's env, or give it a default: ${NAME:-default}.",
        near,
      },
    );
  }
}
