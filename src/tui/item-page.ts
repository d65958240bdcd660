import type { FileEdit, Handoff, PendingApproval, WriteInDoubt } from "../operator/client.js";
import { describeEdit } from "../operator/describe/coding.js";
import { diffOf } from "../operator/describe/diff.js";

import { approvalFacts, doubtFacts, resolveCommand, runAndWorkflow } from "../terminal/facts.js";
import { localTime, type Style } from "../terminal/style.js";
import { nameOfRun, needsSigners, type WaitingItem } from "./inbox.js";
import type { Page } from "./pager.js";
import { fields, json, type Lines, section } from "./pages.js";

const DIFF_COLOURS: Partial<Record<string, Style>> = { "+": "green", "-": "red" };

export function itemPage(item: WaitingItem): Page {
  const name = nameOfRun(item);
  switch (item.kind) {
    case "approval":
      return { title: `Approve ${item.tool} for ${name}?`, lines: approvalLines(item) };
    case "in doubt":
      return { title: `${item.tool} is in doubt`, lines: doubtLines(item) };
    case "handoff":
      return { title: `${name} was handed to a person`, lines: handoffLines(item) };
    case "frozen":
      return { title: `${name} is frozen`, lines: fields({ Run: runAndWorkflow(item), Reason: item.reason }) };
  }
}

function approvalLines(approval: PendingApproval): Lines {
  const signing = needsSigners(approval) ? [{ text: `  pawl approve ${approval.id} --token TOKEN` }] : [];
  return [
    ...fields(approvalFacts(approval, "press v.")),
    ...section("Each person signs with a token of their own, in a shell", signing),
    ...section("Arguments", json(approval.arguments)),
    ...(approval.edits ?? []).flatMap(editLines),
  ];
}

function editLines(edit: FileEdit): Lines {
  const diff = diffOf(edit).map((text) => ({ text, style: DIFF_COLOURS[text.charAt(0)] }));
  return section("Change", [{ text: `It ${describeEdit(edit)}.`, style: "dim" }, ...diff]);
}

function doubtLines(doubt: WriteInDoubt): Lines {
  return [
    ...fields(doubtFacts(doubt)),
    ...section("It was sent, and no answer came. Find out whether it happened, then", [
      { text: "  press y if it did, or n if it did not, or run" },
      { text: `  ${resolveCommand(doubt)}` },
    ]),
    ...section("Arguments", json(doubt.arguments)),
  ];
}

function handoffLines(handoff: Handoff): Lines {
  const { run, state, from, cause, since, goal, instructions, call, tools } = handoff;
  const about = { State: state, From: from && `${from}, by ${cause}`, Since: localTime(since), Goal: goal };
  const told = instructions.flatMap((text) => text.trimEnd().split("\n")).map((line) => ({ text: `  ${line}` }));
  const acts = tools.flatMap(
    ({ name, description }): Lines => [
      { text: `  pawl act ${run} ${name}` },
      { text: `    ${description}`, style: "dim" },
    ],
  );
  return [
    ...fields({ Run: runAndWorkflow(handoff), ...about }),
    ...section("Instructions", told),
    ...(call
      ? section(`The call that led here, at step ${call.step}`, [
          ...fields({ Tool: call.tool, Outcome: call.outcome, Message: call.message }),
          ...json(call.arguments),
        ])
      : []),
    ...section("On offer to you", acts),
  ];
}
