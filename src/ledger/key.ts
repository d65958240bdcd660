import {
  createCipheriv,
  createDecipheriv,
  createHmac,
  createSecretKey,
  type Hmac,
  hkdfSync,
  type KeyObject,
  randomBytes,
} from "node:crypto";
import { memoize } from "../common/memoize.js";

const CIPHER = "aes-256-gcm";
const NONCE_BYTES = 12;
const TAG_BYTES = 16;
/** Setting up one HMAC between two calls takes several times as long as each of many in a row. */
const SIGNERS_AT_ONCE = 32;

/** The ledger's key. Each use has its own derived key, so that a fingerprint of chosen text never passes for a hash. */
export class Key {
  /** As it stands in `PAWL_KEY` or the key file. */
  readonly #text: string;
  readonly #signing: KeyObject;
  readonly #sealing: KeyObject;
  readonly #fingerprinting: KeyObject;
  #signers: Hmac[] = [];
  /** Stored in the ledger, to tell the right key from a wrong one. */
  readonly check: string;

  constructor(text = randomBytes(32).toString("hex")) {
    const derive = (use: string) => Buffer.from(hkdfSync("sha256", text, "pawl", use, 32));
    this.#text = text;
    this.#signing = createSecretKey(derive("sign"));
    this.#sealing = createSecretKey(derive("seal"));
    this.#fingerprinting = createSecretKey(derive("fingerprint"));
    this.check = derive("check").toString("hex", 0, 16);
  }

  reveal(): string {
    return this.#text;
  }

  sign(text: string): string {
    if (this.#signers.length === 0) {
      this.#signers = Array.from({ length: SIGNERS_AT_ONCE }, () => createHmac("sha256", this.#signing));
    }
    return (this.#signers.pop() as Hmac).update(text).digest("hex");
  }

  readonly fingerprint = memoize((text) =>
    createHmac("sha256", this.#fingerprinting).update(text).digest("hex").slice(0, 32),
  );

  /** `place` is authenticated with the text, so what was sealed for one row does not open in another. */
  seal(text: string, place: string): string {
    const nonce = randomBytes(NONCE_BYTES);
    const cipher = createCipheriv(CIPHER, this.#sealing, nonce).setAAD(Buffer.from(place));
    return Buffer.concat([nonce, cipher.update(text), cipher.final(), cipher.getAuthTag()]).toString("base64");
  }

  /** Returns undefined when the sealed text was changed or moved. */
  unseal(sealed: string, place: string): string | undefined {
    const bytes = Buffer.from(sealed, "base64");
    try {
      const decipher = createDecipheriv(CIPHER, this.#sealing, bytes.subarray(0, NONCE_BYTES), {
        authTagLength: TAG_BYTES,
      });
      decipher.setAAD(Buffer.from(place)).setAuthTag(bytes.subarray(-TAG_BYTES));
      return Buffer.concat([decipher.update(bytes.subarray(NONCE_BYTES, -TAG_BYTES)), decipher.final()]).toString();
    } catch {
      return undefined;
    }
  }
}
