import { createHash, randomBytes } from "node:crypto";
import type { StateFile } from "./state-file.js";

const CODE_LIFE_MS = 5 * 60_000;
export const SIGN_IN_LIFE_MS = 12 * 3_600_000;
const MOST_PER_TOKEN = 20;

/** A code or a sign-in. One with a `token` stands for that token's bearer, and one without for the local user. */
interface Pass {
  readonly expiresAt: number;
  readonly token?: string;
}

/** The cockpit's one-time codes, and the sign-ins that they are traded for. A sign-in is known by its secret. */
export class SignIns {
  readonly #stateFile: StateFile;
  /** By hash: the codes, and the sign-ins that hold a token, which must not be written to disk. */
  readonly #passes = new Map<string, Pass>();

  constructor(stateFile: StateFile) {
    this.#stateFile = stateFile;
  }

  mintCode(token?: string): string {
    const code = newSecret();
    this.#keep(hash("code", code), { token, expiresAt: Date.now() + CODE_LIFE_MS });
    return code;
  }

  /** The secret of a new sign-in, unless the code is wrong, used or too old. */
  redeem(code: string): string | undefined {
    const pass = this.#passes.get(hash("code", code));
    this.#passes.delete(hash("code", code));
    if (!pass || pass.expiresAt <= Date.now()) return undefined;
    const secret = newSecret();
    const [key, expiresAt] = [hash("sign-in", secret), Date.now() + SIGN_IN_LIFE_MS];
    if (pass.token !== undefined) this.#keep(key, { token: pass.token, expiresAt });
    else this.#stateFile.update({ signIns: { ...unexpired(this.#stateFile.value.signIns), [key]: expiresAt } });
    return secret;
  }

  find(secret: string): Pass | undefined {
    const key = hash("sign-in", secret);
    const pass = this.#passes.get(key) ?? { expiresAt: this.#stateFile.value.signIns[key] ?? 0 };
    return pass.expiresAt > Date.now() ? pass : undefined;
  }

  end(secret: string): void {
    const key = hash("sign-in", secret);
    if (this.#passes.delete(key)) return;
    const { [key]: _, ...signIns } = this.#stateFile.value.signIns;
    this.#stateFile.update({ signIns });
  }

  /** Forgets the passes that have expired, and the oldest of a token that has too many. */
  #keep(key: string, pass: Pass): void {
    this.#passes.set(key, pass);
    let ofToken = 0;
    for (const [other, { token, expiresAt }] of [...this.#passes].reverse()) {
      const isSurplus = token !== undefined && token === pass.token && ++ofToken > MOST_PER_TOKEN;
      if (isSurplus || expiresAt <= Date.now()) this.#passes.delete(other);
    }
  }
}

export function csrfTokenOf(secret: string): string {
  return hash("csrf", secret);
}

function newSecret(): string {
  return randomBytes(32).toString("base64url");
}

function hash(use: "code" | "sign-in" | "csrf", secret: string): string {
  return createHash("sha256").update(`${use} ${secret}`).digest("base64url");
}

function unexpired(expiries: Readonly<Record<string, number>>): Record<string, number> {
  return Object.fromEntries(Object.entries(expiries).filter(([, expiresAt]) => expiresAt > Date.now()));
}
