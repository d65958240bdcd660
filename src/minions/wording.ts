import type { JsonObject } from "../common/json.js";
import { DONE, type MinionBriefing, type MinionCall, type Reply, shorten } from "../states/index.js";

const LONGEST_QUOTED_ARGUMENTS = 2000;

export const CUT_OFF = "Your answer was cut off, so nothing in it was done. Give a shorter one.";

/** The state's instructions, and how the minion is to end its work. */
export function systemText(briefing: MinionBriefing, schema: JsonObject | undefined): string {
  const ending = schema
    ? `${howToGoOn(briefing, schema)} It must fit this JSON Schema: ${JSON.stringify(schema)}`
    : howToGoOn(briefing, schema);
  return [...briefing.instructions, ...briefing.notes, ending].join("\n\n");
}

/** Also what a model is told when it has answered in prose. */
export function howToGoOn({ tools, endsInProse }: MinionBriefing, schema: JsonObject | undefined): string {
  if (schema) return "Answer with one JSON object and nothing else.";
  const lead = "Nobody reads what you write, so act by calling a tool.";
  if (endsInProse) return `${lead} When the work is done, say so in a word.`;
  return tools.some(({ name }) => name === "submit") ? `${lead} Hand in your result with submit.` : lead;
}

/** The first message. Values go as JSON, so that text within one can't pass for another part. */
export function taskText({ goal, variables, item, written }: MinionBriefing): string {
  const parts = [
    goal,
    Object.keys(variables).length > 0 && `Input: ${JSON.stringify(variables)}`,
    item !== undefined && `Item: ${JSON.stringify(item)}`,
    written.length > 0 &&
      "This work was interrupted. These calls are done already. Do not make them again, in any wording:",
    ...written.map((write) => `${callText(write)} → ${JSON.stringify(write.result)}`),
  ];
  return parts.filter(Boolean).join("\n\n") || "Begin.";
}

export function unfinishedText(call: MinionCall, reply: Reply): string {
  return `Before an interruption you called ${callText(call)}. It has ended so: ${replyText(reply)}`;
}

export function replyText({ result }: Reply): string {
  const texts = result.content.map(({ type, text }) => (typeof text === "string" ? text : `[${type}, not shown]`));
  return texts.join("\n") || JSON.stringify(result.structuredContent ?? DONE);
}

function callText({ tool, arguments: args }: MinionCall): string {
  return `${tool} ${shorten(JSON.stringify(args), LONGEST_QUOTED_ARGUMENTS)}`;
}
