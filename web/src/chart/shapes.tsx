import type { CSSProperties } from "react";
import { KIND_COLOURS, type PlacedEdge, type PlacedNode, TYPE } from "../../../src/analysis/graph/index.js";
import { formatCount } from "../../../src/common/counted.js";
import type { RunCounts } from "../api/client.js";

const EDGE_KINDS: readonly PlacedEdge["kind"][] = ["call", "automatic", "timer", "error"];
const TITLE_BASELINE = 22;
const HALO = 4;
const BADGE = { height: 22, padding: 7, characterWidth: 8 };

export function kindStyle(kind: PlacedNode["kind"]): CSSProperties | undefined {
  if (!kind) return undefined;
  const { light, dark } = KIND_COLOURS[kind];
  return {
    "--kind-fill": `light-dark(${light.fill}, ${dark.fill})`,
    "--kind-line": `light-dark(${light.stroke}, ${dark.stroke})`,
  } as CSSProperties;
}

export function NodeShape({ node, isActive }: { readonly node: PlacedNode; readonly isActive: boolean }) {
  const { shape, kind, final, title, lines, x, y, width, height } = node;
  if (shape === "start") return <circle className="start" cx={x + width / 2} cy={y + height / 2} r={width / 2 - 1} />;

  const isFrame = shape === "group" || shape === "regions";
  const isBare = !isFrame && lines.length === 0;
  const inset = (by: number) => ({ x: by, y: by, width: width - 2 * by, height: height - 2 * by, rx: 8 - by });
  const linesTop = TYPE.titleHeight - (isFrame ? 8 : 2);
  return (
    <g
      className="node"
      transform={`translate(${x} ${y})`}
      style={kindStyle(kind)}
      data-shape={shape}
      data-final={final ?? undefined}
      data-active={isActive || undefined}
    >
      {isActive && !isFrame && <rect className="halo" {...inset(-HALO)} />}
      <rect className="box" {...inset(0)} />
      {final && <rect className="ring" {...inset(3)} />}
      <text
        className="title"
        x={isBare ? width / 2 : TYPE.padding}
        y={TITLE_BASELINE}
        textAnchor={isBare ? "middle" : "start"}
        fontSize={TYPE.titleSize}
      >
        {title}
      </text>
      <Lines lines={lines} x={TYPE.padding} top={linesTop} />
    </g>
  );
}

/** On a state's upper right corner: its open runs, or if it has none, those that ended there. */
export function CountBadge({ node, counts }: { readonly node: PlacedNode; readonly counts: RunCounts | undefined }) {
  if (!counts) return null;
  const { open, ended } = counts;
  const text = open > 0 ? formatCount(open) : `${formatCount(ended)} ended`;
  const width = 2 * BADGE.padding + text.length * BADGE.characterWidth;
  return (
    <g
      className="run-count"
      transform={`translate(${node.x + node.width - width + HALO} ${node.y - BADGE.height / 2 - 2})`}
      data-state={node.id}
      data-ended={open === 0 || undefined}
    >
      <rect width={width} height={BADGE.height} rx={BADGE.height / 2} />
      <text x={width / 2} y={BADGE.height / 2} dominantBaseline="central">
        {text}
      </text>
    </g>
  );
}

export function EdgeLabel({ edge: { kind, label, lines } }: { readonly edge: PlacedEdge }) {
  if (!label) return null;
  return (
    <g className="edge-label" data-edge={kind} textAnchor="middle">
      <rect {...label} rx={4} />
      <Lines lines={lines} x={label.x + label.width / 2} top={label.y - 2} />
    </g>
  );
}

function Lines({ lines, x, top }: { readonly lines: readonly string[]; readonly x: number; readonly top: number }) {
  const placed = lines.map((line, index) => ({ line, y: top + (index + 1) * TYPE.lineHeight }));
  return placed.map(({ line, y }) => (
    <text key={y} className="line" x={x} y={y} fontSize={TYPE.lineSize}>
      {line}
    </text>
  ));
}

export function Arrowheads() {
  return EDGE_KINDS.map((kind) => (
    <marker
      key={kind}
      id={`${kind}-tip`}
      data-edge={kind}
      refX={6}
      refY={3}
      markerWidth={6}
      markerHeight={6}
      orient="auto"
    >
      <path d="M0 0L6 3L0 6Z" />
    </marker>
  ));
}
