export { createExtensibleRedactor, type ExtensibleRedactor } from "./extensible.js";
export { isPaired } from "./labels.js";
export { containsAny } from "./literals.js";
export { createLogger, type Logger } from "./logger.js";
export { containsMask, excerptOf, type Secret } from "./masks.js";
export { createRedactor, type Masked, type Redactor, type RedactorOptions } from "./redactor.js";
