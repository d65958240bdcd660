import type { Json } from "../../common/json.js";
import { brief, marksOf, type Reply, type Request, type Snapshot, sameJson, textOf } from "../../states/index.js";
import { type Expectation, listOf } from "./format.js";

/** What one step left behind. */
interface Observed {
  readonly snapshot: Snapshot;
  readonly reply: Reply | undefined;
  readonly sent: readonly Request[];
}

interface Mismatch {
  /** The keys under `expect`. */
  readonly at: readonly string[];
  readonly expected: Json;
  readonly actual: Json;
}

export function mismatches(expect: Expectation, { snapshot, reply, sent }: Observed): Mismatch[] {
  const { state, status, tools, clientTools, instructions } = brief(snapshot);
  const { active, vars } = snapshot.run;
  const offer = [...tools.map(({ name }) => name), ...clientTools];
  const found: Mismatch[] = [];

  const compare = (at: string[], expected: Json | undefined, actual: Json) => {
    if (expected !== undefined && !sameJson(expected, actual)) found.push({ at, expected, actual });
  };
  const each = (
    key: "says" | "state" | "offered" | "not_offered" | "instructions",
    actual: Json,
    holds: (text: string) => boolean,
  ) => {
    const expected = expect[key];
    if (expected !== undefined && !listOf(expected).every(holds)) found.push({ at: [key], expected, actual });
  };

  const said = reply ? textOf(reply.result) : "";
  compare(["outcome"], expect.outcome, reply?.outcome ?? null);
  compare(["code"], expect.code, reply?.code ?? null);
  each("says", said, (text) => said.includes(text));
  each("state", state, (name) => active.some((visit) => visit.state === name));
  compare(["status"], expect.status, status);
  compare(["offer"], expect.offer?.toSorted(), offer.toSorted());
  each("offered", offer, (name) => offer.includes(name));
  each("not_offered", offer, (name) => !offer.includes(name));
  each("instructions", instructions, (text) => instructions.join("\n").includes(text));
  for (const [name, value] of Object.entries(expect.vars ?? {})) compare(["vars", name], value, vars[name] ?? null);
  compare(["marks"], expect.marks?.toSorted(), marksOf(snapshot.run));
  compare(["sent"], expect.sent, describeSent(sent, expect.sent ?? []));
  return found;
}

/** Each request is told in as much detail as the entry that it is compared with. */
function describeSent(sent: readonly Request[], expected: NonNullable<Expectation["sent"]>): Json {
  return sent.map(({ use, arguments: args }, index): Json => {
    const entry = expected[index];
    if (typeof entry === "string") return use;
    return entry && !entry.arguments ? { use } : { use, arguments: args };
  });
}
