import { createHmac, randomBytes, timingSafeEqual } from "node:crypto";
import type { View } from "../views.js";

/** What another process needs to take a session up. */
export interface Introduction {
  readonly client: string;
  readonly view: View;
  /** Whether the client shows forms. */
  readonly canElicit: boolean;
  readonly opensUrls?: boolean;
  readonly keepStructured?: boolean;
}

/** Makes and reads session ids that carry their own introduction, signed for one token. */
export class SessionIds {
  readonly #secret: string;

  constructor(secret: string) {
    this.#secret = secret;
  }

  /** Without an introduction, the session lives in this process alone. */
  mint(owner: string, introduction: Introduction | undefined): string {
    const nonce = randomBytes(18).toString("base64url");
    if (!introduction) return nonce;
    return this.#signed(owner, `${nonce}.${Buffer.from(JSON.stringify(introduction)).toString("base64url")}`);
  }

  read(owner: string, id: string): Introduction | undefined {
    const [nonce, introduction = ""] = id.split(".");
    const [given, expected] = [Buffer.from(id), Buffer.from(this.#signed(owner, `${nonce}.${introduction}`))];
    if (given.length !== expected.length || !timingSafeEqual(given, expected)) return undefined;
    return JSON.parse(Buffer.from(introduction, "base64url").toString()) as Introduction;
  }

  #signed(owner: string, text: string): string {
    return `${text}.${createHmac("sha256", this.#secret).update(`session ${owner} ${text}`).digest("base64url")}`;
  }
}
