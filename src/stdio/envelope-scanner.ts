import { type JsonObject, objectOf, parseJson } from "../common/json.js";

const QUOTE = 0x22;
const BACKSLASH = 0x5c;
const OPEN_BRACE = 0x7b;
const CLOSE_BRACE = 0x7d;
const OPEN_BRACKET = 0x5b;
const CLOSE_BRACKET = 0x5d;
const SPACE = 0x20;

const ENVELOPE_BYTES = 16 * 1024;
const STRING_BYTES = 1024;

/**
 * Reads the top level of a JSON object that is too large to hold, in constant memory. Nested values and long
 * strings are emptied as they pass, so an `id` inside the payload is never taken for the message's own.
 */
export class EnvelopeScanner {
  readonly #kept = Buffer.alloc(ENVELOPE_BYTES);
  #length = 0;
  #depth = 0;
  #inString = false;
  #escaped = false;
  #stringStart = 0;

  push(chunk: Buffer): void {
    for (let index = 0; index < chunk.length; index++) {
      const byte = chunk[index] as number;
      if (this.#inString) this.#readString(byte);
      else this.#readStructure(byte);
    }
  }

  /** The emptied object, or an empty one when the text was not a JSON object. */
  envelope(): JsonObject {
    const value = parseJson(this.#kept.toString("utf8", 0, this.#length).trim());
    return objectOf(value);
  }

  #readString(byte: number): void {
    if (this.#escaped) this.#escaped = false;
    else if (byte === BACKSLASH) this.#escaped = true;
    else if (byte === QUOTE) this.#inString = false;

    if (this.#depth > 1) return;
    const isLong = this.#length - this.#stringStart >= STRING_BYTES;
    if (isLong && this.#inString) return;
    if (isLong) this.#length = this.#stringStart;
    this.#keep(byte);
  }

  #readStructure(byte: number): void {
    if (byte === CLOSE_BRACE || byte === CLOSE_BRACKET) this.#depth--;
    if (this.#depth <= 1 && byte > SPACE) this.#keep(byte);
    if (byte === OPEN_BRACE || byte === OPEN_BRACKET) this.#depth++;
    if (byte === QUOTE) {
      this.#inString = true;
      this.#stringStart = this.#length;
    }
  }

  #keep(byte: number): void {
    if (this.#length < ENVELOPE_BYTES) this.#kept[this.#length++] = byte;
  }
}
