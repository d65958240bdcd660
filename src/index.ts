// These and library.ts name the files that declare a type, since the published types hold all that they import.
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
export { defineTool, type LocalTool } from "./tools/local/define-tool.js";
export type { Hooks } from "./tools/toolbox.js";
export type { WorkflowDefinition } from "./workflow/format/file.js";
