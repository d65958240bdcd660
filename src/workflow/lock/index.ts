export { checkAgainstLock, checkWithheld } from "./check.js";
export { type Comparison, compare, describeDifference } from "./compare.js";
export { canonical, toEntry, usedDefinitions } from "./definitions.js";
export { isPresent, lockPathOf, lockText, readLock } from "./file.js";
export { KIND_NAMES, KINDS, usesServer } from "./kinds.js";
export { lockedCatalog, ServerLock } from "./server-lock.js";
