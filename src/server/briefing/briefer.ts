import type { RunHost, RunView } from "../../runs/index.js";
import { type OfferedTool, type Reply, shorten, textOf, textResult } from "../../states/index.js";
import { offersDiffer } from "../tool-list.js";
import { START, STATUS, type View } from "../views.js";
import { Chat, LONGEST_REMINDER, NO_TOOLS } from "./chat.js";
import { definitionOf, definitionWithin } from "./tool-text.js";

// All in characters. A refusal stays under 4,000 with room to spare for the escapes of JSON.
const LONGEST_REFUSAL = 3400;
const LONGEST_CAUSE = 1600;
const LONGEST_STANDING = 700;
/** What a refusal keeps free for the shortest forms of the instructions and the offer. */
const RESERVED = 200;
/** An offer whose definitions are longer is told more briefly. About 20 tools of a typical server fit. */
const LONGEST_OFFER = 16_000;

/** Why a briefing is due. */
export type Occasion =
  /** The model asked: for everything, or for one tool's definition. It may have seen the tools in a list, or with its handle. */
  | { readonly kind: "status"; readonly tool?: string; readonly hasSeenTools: boolean }
  /** A call of `tool` was refused, or changed the run. `listed` is the client's list from before that call. */
  | {
      readonly kind: "call";
      readonly tool: string;
      readonly before: RunView;
      readonly listed?: readonly OfferedTool[];
    };

export interface Subject {
  readonly host: RunHost;
  readonly after: RunView;
  readonly mayStart: boolean;
  /** Whether the caller has gone, and so will not read this. */
  readonly isUnread: boolean;
}

/** Words the briefings of one connection. */
export class Briefer {
  readonly #view: View;
  readonly #takesRun: boolean;
  /** Chats that share a connection are told apart by their runs. Without handles, the connection is one chat. */
  readonly #chats = new WeakMap<object, Chat>();
  #learntList: readonly OfferedTool[] | undefined;

  constructor(view: View, takesRun: boolean) {
    this.#view = view;
    this.#takesRun = takesRun;
  }

  /** The briefing, and the reply that it follows, which is shortened if it is an overlong refusal. */
  brief(reply: Reply, subject: Subject, occasion: Occasion): { reply: Reply; text: string } {
    const { tools, instructions } = subject.after.briefing;
    const heading = this.#heading(subject);
    const notes = notesOf(subject, reply);
    if (this.#view === "dynamic" && (occasion.kind === "call" || occasion.tool === undefined)) {
      // In this view the client's own list is fresh, and has the rest.
      const names = tools.length ? `Tools on offer: ${tools.map(({ name }) => name).join(", ")}` : NO_TOOLS;
      const text = paragraphs(heading, ...instructions, notes, names);
      return reply.outcome === "refused" ? dynamicRefusal(reply, text, paragraphs(heading, notes)) : { reply, text };
    }
    const tool = tools.find(({ name }) => name === occasion.tool);
    if (occasion.kind === "status" && occasion.tool !== undefined) {
      const missing = `That tool is not on offer now. Without "tool", ${STATUS} names those that are.`;
      return { reply, text: paragraphs(heading, tool ? definitionOf(tool) : missing) };
    }

    const chat = this.#chatFor(reply, subject, occasion);
    if (reply.outcome === "refused") return refusal(reply, chat, { heading, notes, tool, after: subject.after });
    chat.instructions = paragraphs(...instructions);
    const offer = chat.tell(tools, LONGEST_OFFER, {
      withSummaries: occasion.kind === "call" || !occasion.hasSeenTools,
    });
    return { reply, text: paragraphs(heading, chat.instructions, notes, offer) };
  }

  #heading({ after }: Subject): string {
    return `${this.#takesRun ? `Run: ${after.run.id}\n` : ""}State: ${after.briefing.state.join(", ")}`;
  }

  #chatFor({ code }: Reply, { host, isUnread }: Subject, occasion: Occasion): Chat {
    if (isUnread) return new Chat(this.#view);
    const key = this.#takesRun ? host : this;
    // A model that asks may have lost what it was told, or be another chat on a pinned run.
    const known = occasion.kind === "call" ? this.#chats.get(key) : undefined;
    const chat = known ?? new Chat(this.#view);
    this.#chats.set(key, chat);
    const listed = occasion.kind === "call" ? occasion.listed : undefined;
    if (listed && listed !== this.#learntList) chat.learnList(listed);
    this.#learntList = listed;
    if (occasion.kind === "status") return chat;

    // A stateless request, or another process, has the handle from an earlier briefing. The run may have moved since,
    // which shows when the model calls what is not on offer.
    if (!known && this.#takesRun && code !== "not_offered") chat.tell(occasion.before.briefing.tools, LONGEST_OFFER);
    // A `hybrid` client has the definitions in its list, even if it got that from another process.
    if (!known && !listed && this.#view === "hybrid") chat.learnList(occasion.before.briefing.tools);
    return chat;
  }
}

function notesOf({ host, after, mayStart }: Subject, reply: Reply): string {
  const start = mayStart && after.run.ended ? [`${START} begins another run.`] : [];
  // Other replies hold a tool's own text, which must not be able to silence a note.
  const said = reply.code === "approval_pending" ? textOf(reply.result) : "";
  return [...after.briefing.notes.filter((note) => !said.includes(note)), ...host.notes, ...start].join("\n");
}

/** The cause and the refused tool's definition come first. The instructions and the offer get the room that is left. */
function refusal(
  reply: Reply,
  chat: Chat,
  { heading, notes, tool, after }: { heading: string; notes: string; tool: OfferedTool | undefined; after: RunView },
): { reply: Reply; text: string } {
  const cause = shorten(textOf(reply.result), LONGEST_CAUSE);
  const standing = shorten(paragraphs(heading, notes), LONGEST_STANDING);
  let room = LONGEST_REFUSAL - cause.length - standing.length;
  const definition = tool ? definitionWithin(room - RESERVED, tool, cause) : "";
  room -= definition.length;

  const whole = paragraphs(...after.briefing.instructions);
  const isRepeat = whole === chat.instructions && whole.length > LONGEST_REMINDER;
  const fits = !isRepeat && whole.length <= Math.max(room - RESERVED, 0);
  if (fits) chat.instructions = whole;
  const instructions = fits ? whole : `${STATUS} gives the instructions.`;

  if (tool) chat.learn([tool]);
  const offer = chat.tell(after.briefing.tools, room - instructions.length);
  const text = paragraphs(standing, instructions, definition && `The tool that you called:\n${definition}`, offer);
  return { reply: { ...reply, result: textResult(cause) }, text };
}

/** The client's list has the tools and their schemas, so a refusal that is too long can do without them. */
function dynamicRefusal(reply: Reply, text: string, standing: string): { reply: Reply; text: string } {
  const whole = textOf(reply.result);
  if (whole.length + text.length <= LONGEST_REFUSAL) return { reply, text };
  const cause = shorten(whole, LONGEST_CAUSE);
  const brief = paragraphs(
    shorten(standing, LONGEST_STANDING),
    `${STATUS} gives the instructions and names the tools.`,
  );
  return {
    reply: { ...reply, result: textResult(cause) },
    text: cause.length + text.length <= LONGEST_REFUSAL ? text : brief,
  };
}

function paragraphs(...parts: string[]): string {
  return parts.filter(Boolean).join("\n\n");
}

/** Whether the model would be told anything new. */
export function briefingsDiffer(before: RunView, after: RunView): boolean {
  if (before.run === after.run) return false;
  if (before.status !== after.status || after.hasMovedSince(before) || after.hasRefusedStepSince(before)) return true;
  if (after.offersAs(before)) return false;
  const gist = ({ briefing }: RunView) => JSON.stringify(briefing.instructions);
  return offersDiffer(before, after) || gist(before) !== gist(after);
}
