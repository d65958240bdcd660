import { statSync } from "node:fs";

/**
 * Tells when a file, or one that goes with it, has been edited. It is polled, because `fs.watch` loses a file that an
 * editor replaces or whose symlink is swapped. An edit counts once two polls agree, so that half a file is not loaded.
 */
export class EditWatch {
  readonly path: string;
  readonly #paths: readonly string[];
  #known: string;
  #seen: string;

  constructor(path: string, ...companions: string[]) {
    this.path = path;
    this.#paths = [path, ...companions];
    this.#known = this.#paths.map(stampOf).join();
    this.#seen = this.#known;
  }

  wasEdited(): boolean {
    const earlier = this.#seen;
    this.#seen = this.#paths.map(stampOf).join();
    if (this.#seen !== earlier || this.#seen === this.#known) return false;
    this.#known = this.#seen;
    return true;
  }
}

function stampOf(path: string): string {
  try {
    const { ino, size, mtimeMs, ctimeMs } = statSync(path);
    return [ino, size, mtimeMs, ctimeMs].join();
  } catch {
    return "unreadable";
  }
}
