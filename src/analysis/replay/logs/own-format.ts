import * as z from "zod";
import type { Json } from "../../../common/json.js";
import { checkShape } from "../../../workflow/index.js";
import { answerWith } from "../../play.js";
import { identityOf, writtenCaller } from "../../written-caller.js";
import type { Episode, RecordedCall } from "../episode.js";
import { showsMask } from "../unknowns.js";
import { misfit } from "../values.js";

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

/** Reads an episode in Pawl's own format. Without a time of its own, it happens at `now`. */
export function readEpisode(value: Json, fallback: { id: string; now: number }): Episode {
  const { id = fallback.id, goal, vars, caller, time: begun, calls } = parse(value);
  const firstTime = begun ?? calls.find((call) => call.time)?.time;
  const startedAt = firstTime ? Date.parse(firstTime) : fallback.now;
  let clock = startedAt;
  const entries = calls.map(({ tool, arguments: args, result, isError, time: at }, number): RecordedCall => {
    if (at) clock = Date.parse(at);
    const answer = result === undefined && !isError ? undefined : answerWith(result ?? null, { isError });
    return { type: "call", number, time: clock, tool, arguments: args ?? {}, answer };
  });
  return { id, startedAt, identity: identityOf(caller), goal, vars, entries, hasMasks: showsMask(value) };
}

function parse(value: Json): z.infer<typeof episodeLine> {
  const { data } = episodeLine.safeParse(value);
  if (data) return data;
  const [{ message = "", at = [] } = {}] = checkShape(episodeLine, value);
  const said = message.replace(/^the file/, "the episode");
  throw misfit(at.length > 2 && !said.startsWith("calls") ? `in calls[${at[1]}], ${said}` : said);
}
