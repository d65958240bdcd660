import { MoveHorizontal, ZoomIn, ZoomOut } from "lucide-react";
import { type CSSProperties, useCallback, useEffect, useMemo, useRef, useState } from "react";
import { type Diagram, KIND_COLOURS, layOut, type PlacedNode } from "../../../src/analysis/graph/index.js";
import type { RunCounts } from "../api/client.js";
import { IconButton } from "../ui/button.js";
import { Arrowheads, CountBadge, EdgeLabel, kindStyle, NodeShape } from "./shapes.js";
import "./chart.css";

const ZOOM = { step: 1.25, least: 0.1, most: 2 };
/** Room around the lit states, in the chart's own units. */
const MARGIN = 12;

interface Props {
  readonly diagram: Diagram;
  /** The innermost active states. */
  readonly state: readonly string[];
  /** How many runs are in each state, for the chart of a whole workflow. */
  readonly counts?: ReadonlyMap<string, RunCounts>;
}

/** The statechart, with the active states lit. Until it is zoomed, its whole width and all that is lit are in view. */
export function Chart({ diagram, state, counts }: Props) {
  const { width, height, nodes, edges } = useMemo(() => layOut(diagram), [diagram]);
  const [zoom, setZoom] = useState<number>();
  const canvas = useRef<HTMLDivElement>(null);
  const active = withAncestors(diagram, state);
  const lit = boundsOf(nodes.filter(({ id }) => active.has(id)));
  const [centreX, centreY] = lit ? [lit.x + lit.width / 2, lit.y + lit.height / 2] : [width / 2, 0];

  const zoomBy = (factor: number) => {
    const now = zoomOf(canvas.current, width);
    // A huge chart may fit at less than the least zoom, and zooming out must not enlarge it.
    setZoom(Math.min(ZOOM.most, Math.max(Math.min(ZOOM.least, now), now * factor)));
  };

  const centre = useCallback(() => {
    const view = canvas.current;
    const scale = zoomOf(view, width);
    view?.scrollTo({ left: centreX * scale - view.clientWidth / 2, top: centreY * scale - view.clientHeight / 2 });
  }, [centreX, centreY, width]);

  // What is lit is brought into view when it changes, and when the panel or the zoom does.
  useEffect(() => {
    const view = canvas.current;
    if (!view) return;
    const sizes = new ResizeObserver(centre);
    for (const element of [view, ...view.children]) sizes.observe(element);
    return () => sizes.disconnect();
  }, [centre]);

  const fit = () => {
    setZoom(undefined);
    centre();
  };

  return (
    <div className="chart">
      {/* biome-ignore lint/a11y/noNoninteractiveTabindex: the keyboard must be able to scroll it */}
      <div ref={canvas} className="chart-canvas" tabIndex={0}>
        <svg
          viewBox={`0 0 ${width} ${height}`}
          role="img"
          aria-label={`Statechart of ${diagram.name}. Active: ${state.join(", ")}`}
          data-fit={zoom === undefined}
          style={
            {
              "--width": `${width * (zoom ?? 1)}px`,
              "--width-per-lit-height": width / (lit?.height ?? 1),
            } as CSSProperties
          }
        >
          <Arrowheads />
          {nodes.map((node) => (
            <NodeShape key={node.id} node={node} isActive={active.has(node.id)} />
          ))}
          {edges.map(({ id, kind, path }) => (
            <path key={id} className="wire" data-edge={kind} d={path} markerEnd={`url(#${kind}-tip)`} />
          ))}
          {edges.map((edge) => (
            <EdgeLabel key={edge.id} edge={edge} />
          ))}
          {nodes.map((node) => (
            <CountBadge key={node.id} node={node} counts={counts?.get(node.id)} />
          ))}
        </svg>
      </div>
      <footer>
        <Legend diagram={diagram} />
        <IconButton label="Zoom out" icon={ZoomOut} onClick={() => zoomBy(1 / ZOOM.step)} />
        <IconButton label="Zoom in" icon={ZoomIn} onClick={() => zoomBy(ZOOM.step)} />
        <IconButton label="Fit to width" icon={MoveHorizontal} onClick={fit} />
      </footer>
    </div>
  );
}

function boundsOf(nodes: readonly PlacedNode[]) {
  if (nodes.length === 0) return undefined;
  const x = Math.min(...nodes.map((node) => node.x)) - MARGIN;
  const y = Math.min(...nodes.map((node) => node.y)) - MARGIN;
  const right = Math.max(...nodes.map((node) => node.x + node.width)) + MARGIN;
  const bottom = Math.max(...nodes.map((node) => node.y + node.height)) + MARGIN;
  return { x, y, width: right - x, height: bottom - y };
}

function zoomOf(canvas: Element | null, fullWidth: number): number {
  return (canvas?.firstElementChild?.getBoundingClientRect().width ?? fullWidth) / fullWidth;
}

function Legend({ diagram }: Pick<Props, "diagram">) {
  const used = new Set(diagram.nodes.flatMap(({ kind }) => kind ?? []));
  const order = Object.keys(KIND_COLOURS);
  const kinds = [...used].sort((a, b) => order.indexOf(a) - order.indexOf(b));
  return (
    <ul className="legend" aria-label="Kinds of state">
      {kinds.map((kind) => (
        <li key={kind} style={kindStyle(kind)}>
          {kind}
        </li>
      ))}
    </ul>
  );
}

function withAncestors({ nodes }: Diagram, state: readonly string[]): Set<string> {
  const active = new Set(state);
  for (const { id, parent } of nodes.toReversed()) if (parent !== null && active.has(id)) active.add(parent);
  return active;
}
