import { isJsonObject, type Json, type JsonObject, objectOf, parseJson } from "../../../common/json.js";
import type { Workflow } from "../../../workflow/index.js";
import type { RecordedCall } from "../episode.js";
import { type LoggedResult, textIn } from "./conversation.js";

const CODEX_HEADING = /^Wall time: [\d.]+ seconds\nOutput:\n?/;
const CLAUDE_CODE_REMINDER = "<system-reminder>";
/** Claude Code keeps a long result in a file, and shows the model its start. */
const CUT_SHORT = /^(<persisted-output>|Error: result \([\d,]+ characters[^)]*\) exceeds)/;
const BRIEFING = /(?:^|\n)(?:Run: \w+\n)?State: (.*)(?:\n\n|$)/g;
const BLOCK_TYPE = /^((input_|output_)?(text|image|audio|file)|image_url|document|resource|resource_link)$/;
const RESULT_KEYS = ["content", "isError", "structuredContent", "structured_content", "_meta"];

/** What the tool answered, without what the client and the gate put around it for the model. */
export function answerIn(logged: LoggedResult, workflow: Workflow): Pick<RecordedCall, "answer" | "isBriefed"> {
  const result = asMcpResult(logged.content);
  const shown = textsOf(result.content ?? null)
    .map((text, index) => withoutReminder(index ? text : text.replace(CODEX_HEADING, "")))
    .filter((text) => text !== "");
  if (CUT_SHORT.test(shown[0] ?? "")) return {};
  const own = withoutBriefing(shown, workflow);
  const structured = result.structuredContent ?? result.structured_content;
  return {
    isBriefed: own !== undefined,
    answer: {
      kind: "result",
      result: {
        content: (own ?? shown).map((text) => ({ type: "text", text })),
        structuredContent: isJsonObject(structured) ? structured : undefined,
        isError: logged.isError === true || result.isError === true,
      },
    },
  };
}

/** Many programs hand the model the whole MCP result, or its blocks, as JSON text. */
function asMcpResult(content: Json): JsonObject {
  const value = typeof content === "string" && content.includes('"type"') ? (parseJson(content) ?? null) : content;
  const whole = objectOf(value);
  if (areBlocks(whole.content) && Object.keys(whole).every((key) => RESULT_KEYS.includes(key))) return whole;
  const blocks = [value].flat();
  return { content: blocks.length && blocks.every(isBareText) ? blocks : content };
}

/** A tool's own data may have a `type` too, but then it has other fields. */
function isBareText(value: Json): boolean {
  const { type, text, annotations: _, meta: _meta, ...rest } = objectOf(value);
  return type === "text" && typeof text === "string" && !Object.keys(rest).length;
}

function areBlocks(value: Json | undefined): value is JsonObject[] {
  return Array.isArray(value) && value.every((block) => BLOCK_TYPE.test(textIn(objectOf(block).type) ?? ""));
}

function textsOf(content: Json): string[] {
  if (!areBlocks(content)) return [textIn(content) ?? JSON.stringify(content)];
  return content.flatMap(({ text, resource }) => textIn(text ?? objectOf(resource).text) ?? []);
}

function withoutReminder(text: string): string {
  const start = text.indexOf(CLAUDE_CODE_REMINDER);
  return start >= 0 && text.trimEnd().endsWith("</system-reminder>") ? text.slice(0, start).trimEnd() : text;
}

/** Undefined when there is no briefing. Where a client has joined the blocks, only its states' names tell one. */
function withoutBriefing(texts: readonly string[], { states }: Workflow): string[] | undefined {
  const [last = "", before] = [texts.at(-1), texts.slice(0, -1)];
  for (const { index, 1: names = "" } of last.matchAll(BRIEFING)) {
    const isBriefing = (index === 0 && before.length > 0) || names.split(", ").every((name) => states.has(name));
    if (isBriefing) return index ? [...before, last.slice(0, index)] : before;
  }
  return undefined;
}
