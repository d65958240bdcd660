import { groupBy } from "../../common/collections.js";
import type { Diagram, DiagramEdge } from "./diagram.js";

/**
 * The edges that point back up the page. Siblings are ordered as a walk from their start meets them, and an edge
 * between two frames' contents counts as one between the frames.
 */
export function backEdges({ nodes, edges }: Pick<Diagram, "nodes" | "edges">): Set<DiagramEdge> {
  const parents = new Map(nodes.map(({ id, parent }) => [id, parent]));
  const lineageOf = (id: string | null | undefined): string[] => (id ? [...lineageOf(parents.get(id)), id] : []);
  const links = edges.flatMap((edge) => {
    const [outer, inner] = [lineageOf(edge.from), lineageOf(edge.to)];
    const depth = outer.findIndex((id, index) => id !== inner[index]);
    const [from, to] = [outer[depth], inner[depth]];
    return from && to ? [{ edge, from, to }] : [];
  });
  const leaving = groupBy(links, ({ from }) => from);

  const back = new Set<DiagramEdge>();
  const [open, seen] = [new Set<string>(), new Set<string>()];
  const visit = (id: string) => {
    if (seen.has(id)) return;
    seen.add(id);
    open.add(id);
    for (const { edge, to } of leaving.get(id) ?? []) {
      if (open.has(to)) back.add(edge);
      else visit(to);
    }
    open.delete(id);
  };
  for (const { id } of [...nodes.filter(({ shape }) => shape === "start"), ...nodes]) visit(id);
  return back;
}
