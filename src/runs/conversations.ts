import { hash } from "node:crypto";
import type { ConversationMarks } from "../ledger/index.js";
import type { Gate, Run } from "../states/index.js";
import type { Context } from "./context.js";

/** The key under which a conversation's marks are kept. It is a hash, since a session's id must not reach the ledger. */
export function conversationOf(kind: "chat" | "connection" | "caller", id: string): string {
  return `${kind}:${hash("sha256", id, "hex").slice(0, 32)}`;
}

export type MarksByConversation = Gate["conversationMarks"];

export const MARKS_UNREAD: MarksByConversation = () => undefined;

/** What the ledger says now of a run's conversations, and of one that may join it. Without marks it is not asked. */
export async function readMarks(
  { workflow, ledger }: Context,
  { conversations = [] }: Pick<Run, "conversations">,
  joining?: string,
): Promise<MarksByConversation> {
  const ids = [...conversations.map(({ id }) => id), ...(joining === undefined ? [] : [joining])];
  if (!workflow.marks.length || !ids.length) return MARKS_UNREAD;
  const marks = await ledger.conversationMarks(ids);
  return (id) => marks.get(id);
}

/** The marks to store with a run's next revision, each with those that the revision was judged on. */
export function marksToCommit({ conversations = [] }: Run, judgedOn: MarksByConversation): ConversationMarks[] {
  return conversations.flatMap(({ id, marks }) => {
    const expected = judgedOn(id);
    return expected ? [{ id, expected, marks }] : [];
  });
}
