export { PawlError } from "./common/errors.js";
export {
  defineWorkflow,
  type Ledger,
  loadWorkflow,
  openLedger,
  type Pawl,
  type ServeOptions,
  serve,
  type Transport,
  type Workflow,
} from "./library.js";
export { defineTool, type Hooks, type LocalTool } from "./tools/index.js";
export type { WorkflowDefinition } from "./workflow/index.js";
