import { isJsonObject, type Json, type JsonObject, objectOf } from "../../common/json.js";
import { type OfferedTool, shorten } from "../../states/index.js";
import { STATUS } from "../views.js";

const LONGEST_SUMMARY = 80;
const LONGEST_SHORT_DESCRIPTION = 300;
const LONGEST_ARGUMENT = 600;
const NOTES = new Set(["description", "title", "$comment"]);

/** A tool's whole definition, for a model that has no list to read it from. */
export function definitionOf({ name, description, inputSchema: { $schema, ...schema } }: OfferedTool): string {
  return entry(name, description, JSON.stringify(schema));
}

/** Its name, and the start of its description. */
export function summaryOf({ name, description }: OfferedTool): string {
  const [firstSentence = ""] = description.trim().split(/(?<=\.)\s|\n/, 1);
  return `- ${name}${firstSentence && `: ${shorten(firstSentence, LONGEST_SUMMARY)}`}`;
}

/** As much of the definition as fits in `room` characters. Prose goes first, and the arguments that `cause` names last. */
export function definitionWithin(room: number, tool: OfferedTool, cause: string): string {
  const whole = definitionOf(tool);
  if (whole.length <= room) return whole;
  const { $schema, ...schema } = tool.inputSchema;
  const description = shorten(tool.description, LONGEST_SHORT_DESCRIPTION);
  const note = `\n  This is shortened. ${STATUS} with "tool": ${JSON.stringify(tool.name)} gives all of it.`;
  const left = room - note.length;
  const fitting = [JSON.stringify(schema), withoutNotes(schema)]
    .map((args) => entry(tool.name, description, args))
    .find(({ length }) => length <= left);
  return (fitting ?? shorten(entry(tool.name, description, outline(schema, cause)), left - 1)) + note;
}

function entry(name: string, description: string, args: string): string {
  return `- ${name}${description && `: ${description}`}\n  Arguments: ${args}`;
}

/** An argument that is called `description` stays, since its value is a schema and not a string. */
function withoutNotes(schema: Json): string {
  return JSON.stringify(schema, (key, value) => (NOTES.has(key) && typeof value === "string" ? undefined : value));
}

/** The arguments that `cause` names, with their schemas; then the required ones and the rest, with their types. */
function outline({ properties, required }: JsonObject, cause: string): string {
  const blamed = new Set(cause.split(/[^\p{L}\p{N}_$-]+/u));
  const needed = new Set(Array.isArray(required) ? required : []);
  const rank = (name: string) => (blamed.has(name) ? 0 : needed.has(name) ? 1 : 2);
  return Object.entries(objectOf(properties))
    .sort(([one], [other]) => rank(one) - rank(other))
    .map(([name, schema]) => {
      const type = (isJsonObject(schema) && schema.type) || "any";
      const shape = blamed.has(name) ? shorten(withoutNotes(schema), LONGEST_ARGUMENT) : type;
      return `${name}${needed.has(name) ? " (required)" : ""}: ${shape}`;
    })
    .join(", ");
}
