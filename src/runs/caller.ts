import type { Signal } from "../common/cancellation.js";
import { messageOf } from "../common/errors.js";
import type { EventData, Job, LookUpEffect, SendEffect } from "../states/index.js";
import type { Caller, Question, UserAnswer } from "../tools/index.js";
import type { Context } from "./context.js";
import type { ActorRef } from "./messages.js";
import type { PendingCall } from "./pending-call.js";

interface Parts {
  readonly context: Context;
  readonly actor: ActorRef;
  /** The run's calls that wait in this process, by id. */
  readonly calls: ReadonlyMap<string, PendingCall>;
  readonly closing: Signal;
}

/** The client that a job's server may turn to, if one waits for the job. */
export function callerOf(
  { type, job }: SendEffect | LookUpEffect,
  { context, actor, calls, closing }: Parts,
): Caller | undefined {
  const { client, relay, signal } = waitingFor(job, calls)?.options ?? {};
  if (!client || !relay) return undefined;
  const isStep = job.origin === "step";

  return {
    client,
    run: actor.id,
    modes: relay.modes,
    logLevel: relay.logLevel,
    until: signal ? [signal, closing] : [closing],
    ask(question, withdrawn) {
      // The request that waits now may be another, which has joined the call since it was sent.
      const call = waitingFor(job, calls);
      const current = !isStep || call?.options?.client === client ? call?.options?.relay : undefined;
      if (!call || !current?.modes.includes(question.mode)) return undefined;
      const resume = call.pauseTimer();
      return current
        .ask(question, withdrawn)
        .finally(resume)
        .then((answer) =>
          recordAnswer(context, job, question, answer, (asked) =>
            actor.ask({ type: "server_question", actor: current.user, question: asked }),
          ),
        );
    },
    tell(notice) {
      if (notice.type === "url_completed") relay.tell(notice);
      // Steps and look-ups are the workflow's business. Logs are masked, since servers log secrets and bound arguments.
      else if (!isStep && type === "send") relay.tell(notice.type === "log" ? context.redactor.mask(notice) : notice);
    },
  };
}

/** Resolves to what the server is told: the user's answer, once the ledger has it. */
export async function recordAnswer(
  { logger }: Context,
  { id, tool }: Job,
  question: Question,
  answer: UserAnswer,
  record: (event: EventData["server_question"]) => Promise<unknown>,
): Promise<UserAnswer> {
  const { server, message } = question;
  try {
    await record({ job: id, tool, server, message, ...(question.mode === "url" && { url: question.url }), ...answer });
    return answer;
  } catch (error) {
    logger.warn({ tool, cause: messageOf(error) }, "A user's answer was not recorded, and so not sent");
    return { action: "cancel" };
  }
}

/** Every request that waits in a run waits for its steps too, so a step has a caller only if they share one client. */
function waitingFor({ id, origin }: Job, calls: Parts["calls"]): PendingCall | undefined {
  if (origin !== "step") return origin === "caller" && calls.get(id)?.isListening ? calls.get(id) : undefined;
  const waiting = [...calls.values()].filter(({ isListening, isFromMinion }) => isListening && !isFromMinion);
  const [first] = waiting;
  return waiting.every(({ options }) => options?.client === first?.options?.client) ? first : undefined;
}
