import { groupBy } from "../../common/collections.js";
import { KIND_COLOURS } from "./colours.js";
import { type Diagram, type DiagramEdge, type DiagramNode, isFrame } from "./diagram.js";

const PLAIN_NAME = /^[A-Za-z][A-Za-z\d]*(_[A-Za-z\d]+)*$/;
/** Words that Mermaid reads as its own, the ids that it makes up, and those that are made up here. */
const RESERVED =
  /^(acc(title|descr)|as$|class(def)?$|click|default|direction|hide$|href|note$|root|scale$|state(diagram)?$|style$|s\d+$)|(_start|_end|direction)$/i;

/** A Mermaid state diagram. A state's name is its id there, unless Mermaid would misread it. */
export function toMermaid({ nodes, edges }: Diagram): string {
  const isPlain = (id: string) => PLAIN_NAME.test(id) && !RESERVED.test(id) && !(id in Object.prototype);
  const ids = new Map(nodes.map(({ id }, index) => [id, isPlain(id) ? id : `s${index}`]));
  const parents = new Map(nodes.map(({ id, parent }) => [id, parent]));
  const starts = new Set(nodes.filter(({ shape }) => shape === "start").map(({ id }) => id));
  const children = groupBy(nodes, ({ parent }) => parent);
  // Mermaid moves a state into whichever block names it last, unless that is the outermost one.
  const blockOf = ({ from, to }: DiagramEdge) => (parents.get(from) === parents.get(to) ? parents.get(from) : null);
  const isInRegions = new Set(nodes.filter(({ shape }) => shape === "regions").map(({ id }) => id));
  // Mermaid draws only the last of a state's lines to itself, so lines with the same ends become one.
  const joined = [...groupBy(edges, ({ from, to }) => JSON.stringify([from, to])).values()].flatMap((same) =>
    same.slice(0, 1).map((edge) => ({ ...edge, lines: same.flatMap(({ lines }) => lines) })),
  );
  const edgesIn = groupBy(joined, (edge) => (isInRegions.has(blockOf(edge) ?? "") ? null : blockOf(edge)));

  const writeEdge = ({ from, to, lines }: DiagramEdge) => {
    const arrow = `${starts.has(from) ? "[*]" : ids.get(from)} --> ${ids.get(to)}`;
    return lines.length > 0 ? `${arrow} : ${lines.map(escapeText).join("<br>")}` : arrow;
  };
  const writeNode = (node: DiagramNode): string[] => {
    const id = ids.get(node.id);
    const declaration = `state "${escapeText(node.title)}" as ${id}`;
    if (isFrame(node)) {
      return [`${declaration} {`, ...writeBlock(node.id).map((line) => `  ${line}`), "}"];
    }
    const details = node.lines.length > 0 ? [`${id} : ${node.lines.map(escapeText).join("<br>")}`] : [];
    return [declaration, ...details];
  };
  const writeBlock = (parent: string | null): string[] => {
    const members = (children.get(parent) ?? []).filter(({ shape }) => shape !== "start");
    const divider = parent !== null && isInRegions.has(parent) ? ["--"] : [];
    const own = edgesIn.get(parent) ?? [];
    return [
      // Mermaid puts on top what it reads first.
      ...own.filter(({ from }) => starts.has(from)).map(writeEdge),
      ...members.flatMap((node, index) => [...(index > 0 ? divider : []), ...writeNode(node)]),
      ...own.filter(({ from }) => !starts.has(from)).map(writeEdge),
      ...members
        .filter(({ final }) => final && divider.length === 0)
        .map(({ id, final }) => `${ids.get(id)} --> [*] : ${final}`),
    ];
  };
  const classes = Object.entries(KIND_COLOURS).flatMap(([kind, { light }]) => {
    const members = nodes.filter((node) => node.kind === kind).map(({ id }) => ids.get(id));
    if (members.length === 0) return [];
    return [
      `classDef ${kind} fill:${light.fill},stroke:${light.stroke},color:#1b2026`,
      `class ${members.join(",")} ${kind}`,
    ];
  });
  return ["stateDiagram-v2", ...[...writeBlock(null), ...classes].map((line) => `  ${line}`)].join("\n");
}

/** Spells as an entity whatever Mermaid, Markdown or HTML could act on. */
function escapeText(text: string): string {
  const special =
    /[^\p{L}\p{N} _.,=>!?'/+()[\]…-]|(?<![\p{L}\p{N}])_|_(?![\p{L}\p{N}])|^[>+-]|(?<=^\d+)[.)]|(?<=[[\]])[[(]|(?<=direction) /giu;
  return text.replace(special, (character) => `#${character.codePointAt(0)};`);
}
