import { type Diagram, diagramOf } from "../analysis/graph/diagram.js";
import type { Json } from "../common/json.js";
import type { Redactor } from "../redact/index.js";
import type { Workflow } from "../workflow/index.js";

/** A guard on an edge may quote a secret. */
export function maskedDiagram(workflow: Workflow, redactor: Redactor): Diagram {
  return redactor.mask(diagramOf(workflow) as unknown as Json) as unknown as Diagram;
}
