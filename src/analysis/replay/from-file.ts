import { isUtf8 } from "node:buffer";
import * as z from "zod";
import { messageOf, PawlError } from "../../common/errors.js";
import { type Json, nestsDeeperThan } from "../../common/json.js";
import { LIMITS } from "../../common/limits.js";
import { checkShape } from "../../workflow/index.js";
import { answerWith } from "../play.js";
import { identityOf, writtenCaller } from "../written-caller.js";
import type { Episode, RecordedCall } from "./episode.js";
import { linesOf } from "./lines.js";
import type { Replayer } from "./replayer.js";
import type { Verdicts } from "./verdicts.js";

const time = z.iso.datetime({ offset: true, error: "must be a time, such as 2030-01-31T09:00:00Z" }).optional();

/** Other keys are the recorder's own business. */
const episodeLine = z.object({
  id: z.union([z.string(), z.number()], "must be a text or a number").optional(),
  goal: z.string().optional(),
  vars: z.record(z.string(), z.custom<Json>()).optional(),
  // A recorder may have a use of its own for this key.
  caller: writtenCaller.optional().catch(undefined),
  time,
  calls: z.array(
    z.object({
      tool: z.string(),
      arguments: z.custom<Json>().optional(),
      result: z.custom<Json>().optional(),
      isError: z.boolean().optional(),
      time,
    }),
  ),
});

const HINT = 'Each line is one episode: {"id": …, "calls": [{"tool": …, "arguments": {…}, "result": …}]}.';
const utf8 = new TextDecoder();

/** Replays a stream of JSON Lines, one episode at a time. Those that give no time happen at `now`. */
export async function* replayLines(
  replayer: Replayer,
  chunks: AsyncIterable<Buffer>,
  { name, now }: { name: string; now: number },
): AsyncGenerator<Verdicts> {
  for await (const { number, bytes } of linesOf(chunks, name)) {
    try {
      const text = decode(bytes);
      if (text.trim()) yield replayer.replay(toEpisode(text, { id: `${name}:${number}`, now }));
    } catch (error) {
      if (!(error instanceof PawlError)) throw error;
      throw new PawlError(error.code, `${name}, line ${number}: ${error.message}`, { hint: error.hint });
    }
  }
}

function decode(bytes: Buffer): string {
  // UTF-16 passes for UTF-8 with a NUL beside each letter.
  if (isUtf8(bytes) && !bytes.includes(0)) return utf8.decode(bytes);
  throw new PawlError("invalid_input", "it is not UTF-8 text.", { hint: "Save the file as UTF-8." });
}

function toEpisode(text: string, fallback: { id: string; now: number }): Episode {
  const { id = fallback.id, goal, vars, caller, time: begun, calls } = parse(text);
  const firstTime = begun ?? calls.find((call) => call.time)?.time;
  const startedAt = firstTime ? Date.parse(firstTime) : fallback.now;
  let clock = startedAt;
  const entries = calls.map(({ tool, arguments: args, result, isError, time: at }, number): RecordedCall => {
    if (at) clock = Date.parse(at);
    const answer = result === undefined && !isError ? undefined : answerWith(result ?? null, { isError });
    return { type: "call", number, time: clock, tool, arguments: args ?? {}, answer };
  });
  return { id, startedAt, identity: identityOf(caller), goal, vars, entries, hasMasks: text.includes("[redacted:") };
}

function parse(text: string): z.infer<typeof episodeLine> {
  const refuse = (why: string) => new PawlError("invalid_input", `${why}.`, { hint: HINT });
  let value: Json;
  try {
    value = JSON.parse(text);
  } catch (error) {
    throw refuse(`it is not JSON (${messageOf(error)})`);
  }
  if (nestsDeeperThan(value, LIMITS.resultDepth)) throw refuse(`it is nested deeper than ${LIMITS.resultDepth} levels`);
  const { data } = episodeLine.safeParse(value);
  if (data) return data;
  const [{ message = "", at = [] } = {}] = checkShape(episodeLine, value);
  const said = message.replace(/^the file/, "the episode");
  throw refuse(at.length > 2 && !said.startsWith("calls") ? `in calls[${at[1]}], ${said}` : said);
}
