export { checkAgainstLock, checkWithheld } from "./check.js";
export { compare, describeDifference } from "./compare.js";
export { toEntry, usedDefinitions } from "./definitions.js";
export { changedFields, type FieldChange } from "./fields.js";
export { lockPathOf, lockText, readLock } from "./file.js";
export { KIND_NAMES, KINDS, usesServer } from "./kinds.js";
export { lockedCatalog, ServerLock } from "./server-lock.js";
