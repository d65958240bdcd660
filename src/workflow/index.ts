export { allowedNames, passesThrough, takesIn } from "./allows.js";
export { propertiesOf, requiredBy } from "./arguments.js";
export * from "./catalog.js";
export { checkAgainstCatalog } from "./check-catalog.js";
export { clientListing, isClientTool, stopOf } from "./client.js";
export { formatDuration, parseDuration } from "./duration.js";
export * from "./expressions/index.js";
export { type Diagnostic, type Finding, formatPath, hasErrors, type Path } from "./findings.js";
export type { WorkflowDefinition } from "./format/file.js";
export { checkShape } from "./format/shape.js";
export { keepsMarks } from "./free-text.js";
export { Schema } from "./json-schema.js";
export { keywordTarget } from "./keywords.js";
export {
  defineWorkflow,
  type Inspection,
  inspectWorkflow,
  loadWorkflow,
  restoreWorkflow,
  WorkflowError,
} from "./load.js";
export * from "./model.js";
export { nearest, suggest } from "./nearest.js";
export { mayNeedServer, serversOf, usesOf } from "./needed-servers.js";
export { readsOf } from "./reads/call-reads.js";
export { meantValue, resultValue } from "./reads/result-value.js";
export type { Read } from "./reads/tracer.js";
export { descendants } from "./regions.js";
export { COMBINATORS, withoutProperties, withRootInlined } from "./schemas/bound-arguments.js";
export { CaseVariantFinder, foldCase } from "./schemas/case-variants.js";
export { forClients } from "./schemas/for-clients.js";
export { omit } from "./schemas/keywords.js";
export { partsOf, withReferencesHoisted } from "./schemas/references.js";
export { checkableSchema } from "./schemas/repair.js";
export { matchesUse, picks, relayedUses, type Selector, type UsePattern } from "./selector.js";
export { readYamlFile } from "./source/yaml.js";
export { unsetVariables, variablesFromEnvironment } from "./variables.js";
