import { readFileSync, renameSync, writeFileSync } from "node:fs";
import { z } from "zod";

const SavedState = z.object({
  port: z.number().int().min(1).max(65_535).optional(),
  /** When each sign-in expires, by a hash of its cookie. */
  signIns: z.record(z.string(), z.number()),
});
type SavedState = z.infer<typeof SavedState>;

/** What a daemon keeps for its next start. Losing it costs a new sign-in and no more, so a bad file counts as none. */
export class StateFile {
  readonly #path: string;
  #value: SavedState = { signIns: {} };

  constructor(path: string) {
    this.#path = path;
    try {
      this.#value = SavedState.parse(JSON.parse(readFileSync(path, "utf8")));
    } catch {}
  }

  get value(): Readonly<SavedState> {
    return this.#value;
  }

  update(change: Partial<SavedState>): void {
    this.#value = { ...this.#value, ...change };
    writeFileSync(`${this.#path}.new`, JSON.stringify(this.#value), { mode: 0o600 });
    renameSync(`${this.#path}.new`, this.#path);
  }
}
