import { type EdgeLabel, Graph, type GraphLabel, layout, type NodeLabel } from "@dagrejs/dagre";
import { groupBy } from "../../common/collections.js";
import { PawlError } from "../../common/errors.js";
import { type Diagram, type DiagramEdge, type DiagramNode, isFrame } from "./diagram.js";
import { type Box, boxAround, fromBorder, type Point, pathThrough, straighten } from "./geometry.js";
import { backEdges } from "./order.js";
import { sizeOfLines, sizeOfNode } from "./sizes.js";

/** A diagram with places, as plain JSON. Every place counts from the top left of the whole chart. */
export interface Layout {
  readonly name: string;
  readonly width: number;
  readonly height: number;
  readonly nodes: readonly PlacedNode[];
  readonly edges: readonly PlacedEdge[];
}

export type PlacedNode = DiagramNode & Box;

export interface PlacedEdge extends DiagramEdge {
  /** SVG path data, from border to border. */
  readonly path: string;
  readonly label: Box | null;
}

/** Dagre's time grows faster than its input, and nobody could read such a picture. */
const MOST_NODES = 500;
const SPACING = { nodesep: 28, edgesep: 20, ranksep: 22, marginx: 24, marginy: 24 };
const LABEL_PADDING = { x: 10, y: 4 };
/** How far a line from a state to itself stands out. */
const LOOP_REACH = 26;

/** Lays a diagram out from top to bottom. The same diagram always gives the same layout. */
export function layOut({ name, nodes, edges }: Diagram): Layout {
  if (nodes.length > MOST_NODES) {
    const hint = "Print it as Mermaid, which is laid out by its reader.";
    throw new PawlError("invalid_input", `A chart of more than ${MOST_NODES} boxes can't be laid out.`, { hint });
  }
  const graph = new Graph<GraphLabel, NodeLabel, EdgeLabel>({ compound: true, multigraph: true });
  graph.setGraph({ ...SPACING });
  // Dagre keeps nodes in plain objects, where a name such as `constructor` is taken.
  const keys = new Map(nodes.map(({ id }, index) => [id, `n${index}`]));
  const keyOf = (id: string) => keys.get(id) ?? "";
  // Dagre joins no frames, so a line runs to a frame's head or foot, and is cut off at the border.
  const frames = new Set(nodes.filter(isFrame).map(({ id }) => id));
  const endOf = (id: string, end: "head" | "foot") => (frames.has(id) ? `${keyOf(id)} ${end}` : keyOf(id));
  const loops = groupBy(
    edges.filter(({ from, to }) => from === to),
    ({ from }) => from,
  );
  const back = backEdges({ nodes, edges });
  const endsOf = (edge: DiagramEdge) => {
    const [upper, lower] = back.has(edge) ? [edge.to, edge.from] : [edge.from, edge.to];
    return { v: endOf(upper, "foot"), w: endOf(lower, "head"), name: edge.id };
  };

  for (const node of nodes) {
    const { id, parent } = node;
    const { width, height } = sizeOfNode(node);
    if (frames.has(id)) {
      graph.setNode(keyOf(id), { width: 0, height: 0 });
      graph.setNode(endOf(id, "head"), { width, height: height - SPACING.ranksep - 10 });
      graph.setNode(endOf(id, "foot"), { width: 1, height: 1 });
      for (const end of ["head", "foot"] as const) graph.setParent(endOf(id, end), keyOf(id));
    } else {
      const room = labelSize((loops.get(id) ?? []).flatMap(({ lines }) => lines));
      const wider = loops.has(id) ? 2 * (LOOP_REACH + room.width) : 0;
      graph.setNode(keyOf(id), { width: width + wider, height: Math.max(height, room.height) });
    }
    if (parent === null) continue;
    graph.setParent(keyOf(id), keyOf(parent));
    graph.setEdge(endOf(parent, "head"), endOf(id, "head"), { weight: 1 }, "below the head");
    graph.setEdge(endOf(id, "foot"), endOf(parent, "foot"), { weight: 1 }, "above the foot");
  }
  for (const edge of edges.filter(({ from, to }) => from !== to)) {
    const size = edge.lines.length > 0 ? labelSize(edge.lines) : {};
    graph.setEdge(endsOf(edge), { ...size, labelpos: "c", minlen: 2, weight: back.has(edge) ? 2 : 4 });
  }
  layout(graph);

  const placed = nodes.map((node): PlacedNode => {
    const { x = 0, y = 0, width, height } = graph.node(keyOf(node.id));
    const size = isFrame(node) ? { width: Math.round(width), height: Math.round(height) } : sizeOfNode(node);
    return { ...node, ...boxAround({ x, y }, size) };
  });
  const boxes = new Map(placed.map((node) => [node.id, node]));
  const place = (edge: DiagramEdge): PlacedEdge => {
    const [from, to] = [boxes.get(edge.from), boxes.get(edge.to)];
    if (!from || !to) throw new Error(`INVARIANT: the edge ${edge.id} joins two nodes of its diagram.`);
    if (from === to) return placeLoop(edge, loops.get(from.id) ?? [], from);
    const { points = [], x = 0, y = 0 } = graph.edge(endsOf(edge));
    const bends = straighten(back.has(edge) ? points.toReversed() : points);
    const line = leave(to, leave(from, bends).reverse()).reverse();
    const label = edge.lines.length > 0 ? boxAround({ x, y }, labelSize(edge.lines)) : null;
    return { ...edge, path: pathThrough(line), label };
  };
  const { width = 0, height = 0 } = nodes.length > 0 ? graph.graph() : {};
  return { name, width: Math.ceil(width), height: Math.ceil(height), nodes: placed, edges: edges.map(place) };
}

/** Begins a line at a node's border. Dagre's own first point is on the room that was kept for the node. */
function leave(node: PlacedNode, points: readonly Point[]): Point[] {
  const middle = { x: node.x + node.width / 2, y: node.y + node.height / 2 };
  return fromBorder(isFrame(node) ? points : [middle, ...points.slice(1)], node);
}

/** A state's lines to itself share its right side, from the top down. */
function placeLoop(edge: DiagramEdge, all: readonly DiagramEdge[], { x, y, width, height }: Box): PlacedEdge {
  const index = all.indexOf(edge);
  const [right, share] = [x + width, height / all.length];
  const [top, bottom] = [y + share * (index + 0.25), y + share * (index + 0.75)];
  const out = right + LOOP_REACH;
  const path = pathThrough([
    { x: right, y: top },
    { x: out, y: top },
    { x: out, y: bottom },
    { x: right, y: bottom },
  ]);
  const heightOf = (edges: readonly DiagramEdge[]) => sizeOfLines(edges.flatMap(({ lines }) => lines)).height;
  const labelTop = Math.round(y + (height - heightOf(all) - LABEL_PADDING.y) / 2 + heightOf(all.slice(0, index)));
  return { ...edge, path, label: edge.lines.length > 0 ? { x: out + 2, y: labelTop, ...labelSize(edge.lines) } : null };
}

function labelSize(lines: readonly string[]): { width: number; height: number } {
  const { width, height } = sizeOfLines(lines);
  return { width: width + LABEL_PADDING.x, height: height + LABEL_PADDING.y };
}
