// Nothing behind this file imports from Node, so a web page can draw the same chart.
export { KIND_COLOURS } from "./colours.js";
export { type Diagram, diagramOf } from "./diagram.js";
export { layOut, type PlacedEdge, type PlacedNode } from "./layout.js";
export { TYPE } from "./sizes.js";
