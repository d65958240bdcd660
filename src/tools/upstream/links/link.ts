import type { Message, RequestId } from "../../../common/json-rpc.js";
import type { RequestFailure } from "../failures.js";

/** The way to one running server: pipes to a child process, or HTTP. It moves messages, and matches none. */
export interface Link {
  /** False once the server is known to be gone, though answers may still be on their way. */
  readonly isOpen: boolean;
  start(): Promise<void>;
  /** `mirrored` is given with a request of the stateless revision: the headers that repeat parts of it over HTTP. */
  send(message: Message, mirrored?: () => Record<string, string>): Promise<void>;
  setProtocolVersion?(version: string): void;
  /** What is known of why the server fails, as sentences; empty when nothing is. */
  diagnosis(): string;
  /** Ends the link and all that it started. Never rejects. */
  close(): Promise<void>;
}

export interface LinkListener {
  onMessage(message: Message): void;
  /** This request will get no answer, unless it has had one. */
  onFailure(id: RequestId, failure: RequestFailure): void;
  /** Something went wrong that ends no request, such as a stray line. */
  onError(error: Error): void;
  /** No more messages will come. `failure` is what became of the requests that still wait. */
  onClose(failure?: RequestFailure): void;
}
