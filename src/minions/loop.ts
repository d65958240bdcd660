import type { ModelMessage, ToolResultPart } from "ai";
import type { Clock } from "../common/clock.js";
import { parseJson } from "../common/json.js";
import type { MinionHandle } from "../runs/index.js";
import type { MinionBriefing } from "../states/index.js";
import type { Workflow } from "../workflow/index.js";
import { ask, type ModelAnswer } from "./ask.js";
import { endpointOf } from "./endpoint.js";
import { ModelFault } from "./faults.js";
import { takesOutputSchema } from "./provider-limits.js";
import { CUT_OFF, howToGoOn, replyText, systemText, taskText, unfinishedText } from "./wording.js";

interface LoopOptions {
  readonly models: Workflow["models"];
  readonly clock: Clock;
}

/** Small models put JSON in a code block even when they are told not to. */
const CODE_FENCE = /^```(?:json)?|```$/g;

/** Carries messages between one minion's model and the gate. It decides nothing: the gate says when it is over. */
export async function runMinion(minion: MinionHandle, options: LoopOptions): Promise<void> {
  try {
    await converse(minion, options);
  } catch (error) {
    if (!(error instanceof ModelFault)) throw error;
    await minion.giveUp(error.message, error);
  }
}

async function converse(minion: MinionHandle, { models, clock }: LoopOptions): Promise<void> {
  let briefing = await minion.nextTurn();
  if (!briefing) return;
  const endpoint = endpointOf(models, briefing.model);
  const messages: ModelMessage[] = [{ role: "user", content: await opening(minion, briefing) }];
  if (briefing.unfinished) briefing = await minion.nextTurn();
  // Once the history may hold tool calls, some providers need tools to be declared beside it.
  let isStructured = true;

  for (; briefing; briefing = await minion.nextTurn()) {
    const output = briefing.onlySubmits ? briefing.tools[0]?.inputSchema : undefined;
    isStructured &&= output !== undefined && takesOutputSchema(endpoint.dialect, output);
    const schema = isStructured ? output : undefined;
    const { tokensLeft } = briefing;
    const question = {
      system: systemText(briefing, schema),
      messages,
      tools: schema ? [] : briefing.tools,
      schema,
      tokensLeft,
    };
    const answer = await ask(endpoint, question, { clock, signal: minion.signal, onDelay: minion.reportDelay });

    const { message: _, calls, ...rest } = answer;
    await minion.report({ ...rest, calls: calls.map(({ id: _, ...call }) => call) });
    messages.push(...(await act(minion, answer, { isStructured, reminder: howToGoOn(briefing, schema) })));
  }
}

/** A call that a person has decided on is made as it was asked, since a new model would word it anew. */
async function opening(minion: MinionHandle, briefing: MinionBriefing): Promise<string> {
  const { unfinished } = briefing;
  if (!unfinished) return taskText(briefing);
  const reply = await minion.call(unfinished.tool, unfinished.arguments);
  return `${taskText(briefing)}\n\n${unfinishedText(unfinished, reply)}`;
}

/** Does what an answer asks for, and returns what that adds to the conversation. */
async function act(
  minion: MinionHandle,
  { text, calls, isCutOff, message }: ModelAnswer,
  { isStructured, reminder }: { isStructured: boolean; reminder: string },
): Promise<ModelMessage[]> {
  // Roles must alternate and no message may be empty, or some servers refuse the whole request.
  const answeredWith = (content: string): ModelMessage[] => [
    { role: "assistant", content: text.trim() || "…" },
    { role: "user", content },
  ];
  if (isCutOff) return answeredWith(CUT_OFF);
  if (calls.length && message) return [message, { role: "tool", content: await makeCalls(minion, calls) }];

  const output = isStructured ? parseJson(text.trim().replace(CODE_FENCE, "")) : undefined;
  return answeredWith(output === undefined ? reminder : replyText(await minion.call("submit", output)));
}

/** One after another, so that none is made after the one that ends the minion. */
async function makeCalls(minion: MinionHandle, calls: ModelAnswer["calls"]): Promise<ToolResultPart[]> {
  const results: ToolResultPart[] = [];
  for (const { id, tool, arguments: args } of calls) {
    const reply = await minion.call(tool, args);
    const output = { type: reply.outcome === "success" ? "text" : "error-text", value: replyText(reply) } as const;
    results.push({ type: "tool-result", toolCallId: id, toolName: tool, output });
  }
  return results;
}
