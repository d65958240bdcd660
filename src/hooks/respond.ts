import { resolve } from "node:path";
import { PawlError } from "../common/errors.js";
import { getEntry, isJsonObject, type JsonObject, objectOf, parseJson } from "../common/json.js";
import { type HookClient, type NativeCall, single, textIn } from "./clients/client.js";
import { HOOK_CLIENTS, type HookClientName } from "./clients/index.js";
import { explain, type HookAnswer, type HookRequest, type ToolUse } from "./event.js";

const LONGEST_CHAT_ID = 100;
/** Each file of a patch is a call and an event of its own, and all are judged at once. */
const MOST_CALLS = 1000;
const SETTINGS_STAY = "Pawl keeps the settings of a running chat as they are. Restart the client to use the new ones.";

interface Hook {
  readonly client: HookClientName;
  readonly ownServer: string | undefined;
  ask(request: HookRequest): Promise<HookAnswer>;
}

/**
 * Answers one event of a client in that client's form. Undefined means no opinion: an `allow` would skip the user's own
 * permission rules. It rejects only when the text is no event, since there is then no form to answer in.
 */
export async function respond(text: string, hook: Hook): Promise<JsonObject | undefined> {
  const client = HOOK_CLIENTS[hook.client];
  const event = parseJson(text);
  if (!isJsonObject(event) || typeof event.hook_event_name !== "string") {
    const hint = "A client runs this command, and gives it one JSON object with a hook_event_name.";
    throw new PawlError("invalid_input", "Pawl's hook got no event on stdin, so it denies.", { hint });
  }
  const name = event.hook_event_name;
  const { denial, context } = await answer(event, kindOf(name, hook.client), hook);
  if (denial !== undefined) return client.denial(name, denial);
  return context ? { hookSpecificOutput: { hookEventName: name, additionalContext: context } } : undefined;
}

type Kind = HookClient["events"][string] | undefined;

function kindOf(name: string, client: HookClientName): Kind {
  const kindFor = ({ events }: HookClient) => getEntry(events, name);
  const kind = kindFor(HOOK_CLIENTS[client]);
  // Silence would let every call of a client through whose hook names another client.
  if (kind || !Object.values(HOOK_CLIENTS).some((other) => kindFor(other) === "tool")) return kind;
  const hint = "Name the client that runs this hook, or let `pawl install` write it.";
  throw new PawlError("invalid_input", `${client} has no event ${name}, so Pawl's hook denies.`, { hint });
}

async function answer(event: JsonObject, kind: Kind, hook: Hook): Promise<HookAnswer> {
  if (!kind) return {};
  // A change of settings can turn every hook off within seconds.
  if (kind === "settings") return event.source === "skills" ? {} : { denial: SETTINGS_STAY };
  try {
    const request = requestOf(event, kind, hook);
    return request ? await hook.ask(request) : {};
  } catch (error) {
    // Some clients keep the agent at work for as long as its stop is denied, and a start can't be denied.
    if (kind === "stop") return {};
    const cause = explain(error);
    if (kind === "session") return { context: `Pawl can't judge calls, and will deny them. ${cause}` };
    return { denial: `Pawl could not judge this, so it is denied. ${cause}` };
  }
}

function requestOf(
  event: JsonObject,
  type: Exclude<Kind, "settings" | undefined>,
  hook: Hook,
): HookRequest | undefined {
  const { session_id: chat, prompt } = event;
  if (typeof chat !== "string" || !chat || Buffer.byteLength(chat) > LONGEST_CHAT_ID) {
    throw new Error(`The event needs a session_id of at most ${LONGEST_CHAT_ID} bytes.`);
  }
  const from = { chat, client: hook.client };
  if (type === "prompt") return { ...from, type, prompt: typeof prompt === "string" ? prompt : "" };
  if (type !== "tool") return { ...from, type };
  const name = textIn(event, "tool_name");
  const input = objectOf(event.tool_input);
  const cwd = resolve(typeof event.cwd === "string" ? event.cwd : ".");
  const use = toolUseOf({ name, input, cwd, event }, HOOK_CLIENTS[hook.client]);
  return use && { ...from, type, name, cwd, ownServer: hook.ownServer, ...use };
}

/** Undefined for what always passes. */
function toolUseOf(call: NativeCall, client: HookClient): ToolUse | undefined {
  if (client.alwaysPass.includes(call.name)) return undefined;
  const use = client.translate(call) ?? single("other", { name: call.name });
  if (use.calls.length > MOST_CALLS) throw new Error(`The call names over ${MOST_CALLS} files or URLs. Split it up.`);
  return use.calls.every(({ path }) => typeof path === "string" && client.isPlanFile?.(path)) ? undefined : use;
}
