import type { Readable, Writable } from "node:stream";
import { isJsonObject, parseJson } from "../common/json.js";
import type { Message, Transport } from "../common/json-rpc.js";
import { EnvelopeScanner } from "./envelope-scanner.js";

const NEWLINE = 0x0a;

export interface LineTransportOptions {
  /** A longer line is dropped as it streams in. */
  readonly maxBytes: number;
  /** A line was dropped. `hasMethod` tells a request from an answer, since each side numbers its own requests. */
  readonly onOversize?: (id: string | number | undefined, line: { hasMethod: boolean }) => void;
  /** The input has ended. The output stays open, since answers may still be due. */
  readonly onEnd?: () => void;
  /** Not one byte of this message left, because the other side has gone. */
  readonly onUnsent?: (message: Message) => void;
}

/** The line is kept out of the message, since it may be long or hold a secret. */
export class MalformedLineError extends Error {
  override readonly name = "MalformedLineError";
  readonly line: string;

  constructor(line: string) {
    super("Skipped a line that is not a JSON-RPC message.");
    this.line = line;
  }
}

/**
 * Newline-delimited JSON-RPC over two byte streams, in time linear in the input. It checks only the `jsonrpc` field,
 * and leaves the rest to whoever reads the message.
 *
 * @example await server.connect(new LineTransport(process.stdin, process.stdout, { maxBytes }))
 */
export class LineTransport implements Transport {
  onmessage?: (message: Message) => void;
  onerror?: (error: Error) => void;
  onclose?: () => void;

  readonly #input: Readable;
  readonly #output: Writable;
  readonly #options: LineTransportOptions;
  #pieces: Buffer[] = [];
  #heldBytes = 0;
  #oversize: EnvelopeScanner | undefined;
  #ended = false;
  #closed = false;

  constructor(input: Readable, output: Writable, options: LineTransportOptions) {
    this.#input = input;
    this.#output = output;
    this.#options = options;
  }

  async start(): Promise<void> {
    // The error listeners outlive `close`, or a late EPIPE would end the process.
    this.#output.on("error", this.#report);
    this.#input.on("error", this.#report).on("data", this.#read).on("end", this.#end).on("close", this.#end);
  }

  /** Resolves once the system has taken the message, or can't. A broken pipe goes to `onerror` and never rejects. */
  send(message: Message): Promise<void> {
    return new Promise((resolve) => {
      if (this.#output.writable) {
        this.#output.write(`${JSON.stringify(message)}\n`, () => resolve());
        // Only a write that fails on the spot is sure to have sent nothing.
        if (!this.#output.errored) return;
      }
      this.#options.onUnsent?.(message);
      resolve();
    });
  }

  /** Stops reading. The streams stay their owner's to end. */
  async close(): Promise<void> {
    if (this.#closed) return;
    this.#closed = true;
    this.#input.off("data", this.#read).off("end", this.#end).off("close", this.#end).pause();
    this.#pieces = [];
    this.onclose?.();
  }

  readonly #report = (error: Error): void => this.onerror?.(error);

  readonly #read = (chunk: Buffer): void => {
    let start = 0;
    while (start < chunk.length && !this.#closed) {
      const end = chunk.indexOf(NEWLINE, start);
      if (end === -1) {
        this.#hold(chunk.subarray(start));
        return;
      }
      if (this.#heldBytes === 0 && end - start <= this.#options.maxBytes) {
        this.#deliver(chunk.toString("utf8", start, end));
      } else {
        this.#hold(chunk.subarray(start, end));
        this.#finishLine();
      }
      start = end + 1;
    }
  };

  readonly #end = (): void => {
    if (this.#ended) return;
    this.#ended = true;
    this.#finishLine();
    this.#options.onEnd?.();
  };

  #hold(piece: Buffer): void {
    this.#pieces.push(piece);
    this.#heldBytes += piece.length;
    if (this.#heldBytes <= this.#options.maxBytes) return;
    this.#oversize ??= new EnvelopeScanner();
    for (const held of this.#pieces.splice(0)) this.#oversize.push(held);
  }

  #finishLine(): void {
    const envelope = this.#oversize?.envelope();
    this.#oversize = undefined;
    this.#heldBytes = 0;
    if (envelope) {
      const id = typeof envelope.id === "string" || typeof envelope.id === "number" ? envelope.id : undefined;
      this.#options.onOversize?.(id, { hasMethod: "method" in envelope });
    } else {
      this.#deliver(Buffer.concat(this.#pieces.splice(0)).toString());
    }
  }

  #deliver(line: string): void {
    // Trimming also takes a carriage return and a byte-order mark.
    const text = line.trim();
    if (text === "") return;
    const message = parseJson(text);
    try {
      if (!isJsonObject(message) || message.jsonrpc !== "2.0") throw new MalformedLineError(text);
      this.onmessage?.(message as unknown as Message);
    } catch (error) {
      this.#report(error as Error);
    }
  }
}
