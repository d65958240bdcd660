import type { Expanded } from "./environment.js";

const SENSITIVE_WORD =
  /^(\w*(token|secret|password|passwd|passphrase|apikey)|pass|pwd|key|pat|auth|authorization|credentials?|cookie|signature|sig)$/;
/** `TOKEN_FILE` and `AUTH_MODE` tell of a secret without being one. */
const ABOUT_A_SECRET = /^(file|path|dir|folder|url|uri|endpoint|mode|type|method|name|user|username|id|limit|enabled)$/;
const PATH = /^(\.{0,2}[\\/]|~[\\/]|[A-Za-z]:[\\/])/;
const URL_START = /^[a-z][a-z\d+.-]*:\/\//i;
const NUMBER_OR_BOOLEAN = /^(-?\d+(\.\d+)?|true|false)$/i;
/** A text within JSON or a Python dict. The groups are its key if it has one, its quote and its content. */
export const QUOTED_TEXT = /(?:["']([\w.-]+)["']\s*:\s*)?(["'])((?:\\.|(?!\2)[^\\])*)\2/g;

/** Masking a shorter text would blot out ordinary words and numbers all over the ledger. */
const SHORTEST_SECRET = 4;
const SHORTEST_UNNAMED_SECRET = 8;

export function isSensitive(name: string): boolean {
  const words = name
    .replaceAll(/([a-z])([A-Z])/g, "$1_$2")
    .toLowerCase()
    .split(/[^a-z\d]+/);
  return name !== "PWD" && words.some((word) => SENSITIVE_WORD.test(word)) && !ABOUT_A_SECRET.test(words.at(-1) ?? "");
}

/** Gathers the secrets among the settings of servers and models. */
export class Credentials {
  readonly #found = new Set<string>();

  get all(): string[] {
    return [...this.#found];
  }

  add(secret: string | undefined): void {
    if (secret && secret.length >= SHORTEST_SECRET && !/^(true|false)$/i.test(secret)) this.#found.add(secret);
  }

  /** Any setting. `name` is its key, or the flag before it. */
  fromSetting(name: string, { text, taken, isComplete }: Expanded): void {
    for (const variable of taken) if (isSensitive(variable.name)) this.add(variable.value);
    if (!isComplete) return;
    if (isSensitive(name)) this.add(text);
    for (const [, token] of text.matchAll(/\b(?:Bearer|Basic) +([^\s"'\\,;]+)/gi)) this.add(token);
    for (const [, key = "", , value] of text.matchAll(QUOTED_TEXT)) if (isSensitive(key)) this.add(value);
    this.#addEncoded(/:\/\/[^\s/:]*:([^\s/]+)@/.exec(text)?.[1]);
    // `--token=…`, `?api_key=…`, `Password=…;` and `X-Api-Key: …`
    for (const [, key = "", value] of text.matchAll(/(?<![\w-])([\w-]+)(?:=|: )(?=([^\s&;]+))/g)) {
      if (isSensitive(key) && !/^(Bearer|Basic)$/i.test(value ?? "")) this.#addEncoded(value);
    }
  }

  fromHeader(name: string, header: Expanded): void {
    this.fromSetting(name, header);
    for (const { value } of header.taken) this.add(value);
  }

  fromEnv(name: string, setting: Expanded): void {
    this.fromSetting(name, setting);
    for (const { value } of setting.taken) {
      const isPlain = PATH.test(value) || URL_START.test(value) || NUMBER_OR_BOOLEAN.test(value);
      if (value.length >= SHORTEST_UNNAMED_SECRET && !isPlain) this.add(value);
    }
  }

  /** What the environment gave anywhere, as to `vars`, where a short value such as a PROJECT_KEY is ordinary data. */
  fromEnvironment(taken: Expanded["taken"]): void {
    for (const { name, value } of taken)
      if (isSensitive(name) && value.length >= SHORTEST_UNNAMED_SECRET) this.add(value);
  }

  #addEncoded(secret: string | undefined): void {
    this.add(secret);
    if (secret?.includes("%")) this.add(new URLSearchParams(`secret=${secret}`).get("secret") ?? undefined);
  }
}
