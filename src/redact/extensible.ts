import { createRedactor, type Redactor, type RedactorOptions } from "./redactor.js";

/** Bounds the search in a process that goes on refreshing tokens. Older ones have long expired. */
const MOST_ADDED_CREDENTIALS = 64;

export interface ExtensibleRedactor extends Redactor {
  /** Masks this too from now on, such as a token that has just been issued. */
  addCredential(text: string): void;
}

export function createExtensibleRedactor(options: RedactorOptions): ExtensibleRedactor {
  let added: readonly string[] = [];
  let current = createRedactor(options);
  return {
    mask: (value) => current.mask(value),
    maskText: (text) => current.maskText(text),
    maskTogether: (...args) => current.maskTogether(...args),
    addCredential(text) {
      const isNew = !added.includes(text);
      // One that is added again is still in use, and so is the last to be dropped.
      added = [...added.filter((other) => other !== text), text].slice(-MOST_ADDED_CREDENTIALS);
      if (isNew) current = createRedactor({ ...options, credentials: [...(options.credentials ?? []), ...added] });
    },
  };
}
