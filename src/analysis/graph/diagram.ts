import { printable } from "../../common/printable.js";
import { formatDuration } from "../../workflow/duration.js";
import type { Call, State, StateKind, Workflow } from "../../workflow/model.js";
import { type Route, routesOf } from "../../workflow/routes.js";

/** What a workflow's chart shows, as plain JSON. Its texts are short single lines, not yet escaped for any format. */
export interface Diagram {
  readonly name: string;
  /** A node comes after its parent. */
  readonly nodes: readonly DiagramNode[];
  readonly edges: readonly DiagramEdge[];
}

export interface DiagramNode {
  /** For a state, its name. */
  readonly id: string;
  readonly parent: string | null;
  /**
   * A `group` holds nested states and `regions` holds regions. `start` marks where its parent begins, and `any` stands
   * for every state within its parent.
   */
  readonly shape: "state" | "group" | "regions" | "start" | "any";
  readonly title: string;
  readonly kind: StateKind | null;
  readonly final: "success" | "failure" | null;
  /** Its steps, tools and minion. */
  readonly lines: readonly string[];
}

export interface DiagramEdge {
  readonly id: string;
  readonly from: string;
  readonly to: string;
  /** A `call` is a tool's move, and an `automatic` one needs no caller. */
  readonly kind: "call" | "automatic" | "timer" | "error";
  readonly lines: readonly string[];
}

const LINE_LENGTH = 36;
const MOST_LINES = 8;
const MOST_LINES_OF_A_CONDITION = 3;

export const isFrame = ({ shape }: DiagramNode) => shape === "group" || shape === "regions";

/** @example diagramOf(workflow).edges[0] // { from: "(start)", to: "planning", kind: "automatic", … } */
export function diagramOf({ name, root, states }: Workflow): Diagram {
  const nodes: DiagramNode[] = [];
  const edges = new Map<string, Omit<DiagramEdge, "id" | "lines"> & { lines: string[] }>();
  const connect = (from: string, to: string, kind: DiagramEdge["kind"], lines: readonly string[]) => {
    const key = JSON.stringify([from, to, kind]);
    const edge = edges.get(key) ?? { from, to, kind, lines: [] };
    edges.set(key, edge);
    edge.lines.push(...lines);
  };

  for (const state of states.values()) {
    const id = state === root ? null : state.name;
    if (id !== null) nodes.push(stateNode(state, state.parent === root ? null : (state.parent?.name ?? null)));
    if (state.initial !== undefined) {
      nodes.push(marker(`(start)${id ?? ""}`, id, "start", ""));
      connect(`(start)${id ?? ""}`, state.initial, "automatic", []);
    }
    // A line from a frame to something inside it would have nowhere to begin.
    const leadsInward = ({ target }: Route) =>
      id === null || (state.children.length > 0 && isWithin(states.get(target), state));
    const routes = routesOf(state);
    const any = `(any)${id ?? ""}`;
    const lines = id === null ? contentsOf(state) : [];
    if (routes.some(leadsInward) || lines.length > 0) nodes.push({ ...marker(any, id, "any", "any state"), lines });
    for (const route of routes) {
      const target = states.get(route.target) ?? state;
      const landing = landingOf(target, state);
      const note = landing === target ? [] : wrap(`restarts ${target.name}`);
      connect(leadsInward(route) ? any : state.name, landing.name, kindOf(route), [...labelOf(route), ...note]);
    }
  }
  return {
    name: printable(name),
    nodes,
    edges: [...edges.values()].map((edge, index) => ({ id: `e${index}`, ...edge, lines: atMost(edge.lines) })),
  };
}

/** A line can't end on a frame that it begins in, so it ends on what that frame starts with. */
function landingOf(target: State, from: State): State {
  const first = target.children.find(({ name }) => target.parallel || name === target.initial);
  return first && isWithin(from, target) ? landingOf(first, from) : target;
}

function isWithin(state: State | undefined, outer: State): boolean {
  return state !== undefined && (state === outer || isWithin(state.parent, outer));
}

function marker(id: string, parent: string | null, shape: "start" | "any", title: string): DiagramNode {
  return { id, parent, shape, title, kind: null, final: null, lines: [] };
}

function stateNode(state: State, parent: string | null): DiagramNode {
  const { name, kind = null, final = null, children, parallel } = state;
  const shape = children.length === 0 ? "state" : parallel ? "regions" : "group";
  return { id: name, parent, shape, title: cut(name, 2 * LINE_LENGTH), kind, final, lines: contentsOf(state) };
}

function contentsOf({ steps, tools, allow, minion }: State): string[] {
  return atMost([
    ...steps.map((step) => `step: ${step.name}${noteOn(step)}`),
    ...(minion ? [`minion: ${minion.model}${minion.each ? ", for each" : ""}`] : []),
    ...[...tools.values()].map((tool) => `${tool.name}${noteOn(tool)}`),
    ...allow.map(({ server, pattern }) => `${server}.${pattern}`),
  ]).map((line) => cut(line, 2 * LINE_LENGTH));
}

function noteOn({ byOperator, approval, when, require }: Call): string {
  const notes = [byOperator && "operator", (when || require.length > 0) && "guarded", approval && "approval"];
  return notes.some(Boolean) ? ` (${notes.filter(Boolean).join(", ")})` : "";
}

function kindOf({ kind, call }: Route): DiagramEdge["kind"] {
  if (kind === "on_error" || kind === "on_failure") return "error";
  if (kind === "after") return "timer";
  return call?.kind === "tool" ? "call" : "automatic";
}

function labelOf({ kind, call, when, keywords, delayMs = 0 }: Route): string[] {
  const cause = {
    goto: call?.name,
    on_failure: `${call?.name} fails`,
    next: keywords && `goal: ${keywords.join(", ")}`,
    after: `after ${formatDuration(delayMs)}`,
    on_done: "done",
    on_error: "error",
  }[kind];
  const guards = [kind === "goto" && call?.when, when].flatMap((guard) => (guard ? [`[${guard.source.trim()}]`] : []));
  const parts = [cause ?? [], guards].flat();
  return parts.length > 1 && parts.join(" ").length < LINE_LENGTH ? wrap(parts.join(" ")) : parts.flatMap(wrap);
}

function wrap(text: string): string[] {
  const lines: string[] = [];
  for (const word of text.split(/\s+/)) {
    const last = lines.at(-1);
    const isFull = lines.length === MOST_LINES_OF_A_CONDITION;
    if (last === undefined || (!isFull && last.length + word.length >= LINE_LENGTH)) lines.push(word);
    else lines[lines.length - 1] = `${last} ${word}`;
  }
  return lines.map((line) => cut(line, LINE_LENGTH + 12));
}

function cut(text: string, length: number): string {
  const characters = [...printable(text)];
  return characters.length > length ? `${characters.slice(0, length - 1).join("")}…` : characters.join("");
}

function atMost(lines: readonly string[]): string[] {
  if (lines.length <= MOST_LINES) return [...lines];
  return [...lines.slice(0, MOST_LINES - 1), `… ${lines.length - MOST_LINES + 1} more`];
}
