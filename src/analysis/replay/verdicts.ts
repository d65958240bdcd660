import type { Json } from "../../common/json.js";
import type { Code } from "../../states/index.js";
import type { Episode } from "./episode.js";

/** A rule's objection to one call. */
export interface Finding {
  readonly call: number;
  readonly tool: string;
  readonly arguments: Json;
  readonly code: Code;
  readonly message: string;
  /** What the ledger would say of it, beyond the code. */
  readonly cause: string | undefined;
  /** The rule's id, as in the ledger. */
  readonly rule: string;
  /** Tells apart the ways in which one rule objects. Unlike the cause, it has no value of the call's in it. */
  readonly reason: string;
}

export interface Refusal extends Finding {
  /** False when the record shows that the call was refused then too. */
  readonly isNew: boolean;
}

export interface Verdicts {
  readonly id: Episode["id"];
  readonly calls: number;
  /** The calls of a client's or a provider's own tools, which are not among `calls`. */
  readonly leftOut: number;
  readonly refused: Refusal[];
  /** The recorded refusals of calls that would now go through. */
  readonly newlyAllowed: Finding[];
  /** For each call that goes through only because rules are observed, what those rules found. */
  readonly observed: Finding[][];
  /** How many calls go through, where the record lacks a value that an observed rule needs. */
  readonly observedUnknown: number;
  readonly unknown: number[];
}
