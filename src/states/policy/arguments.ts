import type { JsonObject } from "../../common/json.js";
import {
  type Call,
  CaseVariantFinder,
  COMBINATORS,
  checkableSchema,
  foldCase,
  partsOf,
  propertiesOf,
  type Read,
  Schema,
  type UpstreamTool,
  withoutProperties,
  withReferencesHoisted,
  withRootInlined,
} from "../../workflow/index.js";
import type { Evaluator } from "../model/gate.js";
import { shorten } from "../model/reply.js";

const NO_ARGUMENTS: JsonObject = { type: "object", properties: {}, additionalProperties: false };
const MOST_UNKNOWN_NAMES_SHOWN = 5;
/** What a caller may give to one tool. */
export class Arguments {
  /** The schema to advertise: bound names have left it, and it says so when it is closed. */
  readonly schema: JsonObject;
  readonly #compile: () => Schema;
  #validator: Schema | undefined;
  readonly #declared: ReadonlySet<string>;
  readonly #bound: ReadonlySet<string>;
  readonly #caseVariants: CaseVariantFinder;
  readonly #isOpen: boolean;

  /** `reserved` names are kept from the caller like bound ones, whether or not the call binds them. */
  constructor(call: Call, upstream: UpstreamTool | undefined, reads: readonly Read[], reserved: readonly string[]) {
    const source = call.input?.json ?? upstream?.inputSchema ?? NO_ARGUMENTS;
    const bound = [...Object.keys(call.with), ...reserved];
    // A `$ref` may point at a bound property, which is about to be taken out.
    const whole = withRootInlined(bound.length ? withReferencesHoisted(source) : source);
    const parts = partsOf(whole, whole, COMBINATORS);
    const declared = parts.flatMap(propertiesOf);
    this.#isOpen = declared.length ? parts.some(allowsMore) : whole.additionalProperties !== false || allowsMore(whole);
    this.#declared = new Set(declared.filter((name) => !bound.includes(name)));
    this.#bound = new Set(bound.map(foldCase));
    this.#caseVariants = new CaseVariantFinder(
      call.input && upstream ? [source, upstream.inputSchema] : [source],
      reads,
    );

    const unbound: JsonObject = { type: "object", ...withoutProperties(whole, bound) };
    this.#compile = () => (call.input ? new Schema(unbound) : checkableSchema(unbound).schema);
    const saysClosed = !this.#isOpen && parts.length === 1;
    this.schema = saysClosed ? { properties: {}, ...unbound, additionalProperties: false } : unbound;
  }

  problems(evaluator: Evaluator, args: JsonObject): string[] {
    // A bound name gets the same words as an unknown one, so that a refusal does not give it away.
    const unknown = Object.keys(args).filter(
      (name) => !this.#declared.has(name) && (!this.#isOpen || this.#bound.has(foldCase(name))),
    );
    if (!unknown.length) {
      const variant = this.#caseVariants.find(args);
      this.#validator ??= this.#compile();
      return variant ? [variant] : evaluator.problems(this.#validator, args);
    }

    const names = unknown.slice(0, MOST_UNKNOWN_NAMES_SHOWN).map((name) => JSON.stringify(shorten(name, 80)));
    const takes = this.#declared.size ? `it takes ${[...this.#declared].join(", ")}` : "leave that out";
    return [`it has no argument ${names.join(", ")}`, this.#isOpen || this.#declared.size ? takes : "it takes none"];
  }
}

function allowsMore({ additionalProperties, patternProperties, unevaluatedProperties }: JsonObject): boolean {
  return Boolean(additionalProperties || patternProperties || unevaluatedProperties);
}
