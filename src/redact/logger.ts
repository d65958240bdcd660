import { destination, type Logger as PinoLogger, pino } from "pino";
import type { Json } from "../common/json.js";
import type { Redactor } from "./redactor.js";

export type Logger = PinoLogger;

const LEVELS = ["trace", "debug", "info", "warn", "error", "fatal", "silent"];
const DEFAULT_LEVEL = "warn";
const STDERR = 2;

/** Logs JSON lines to stderr, synchronously. The level is the one given, else `PAWL_LOG`, else `warn`. */
export function createLogger(redactor: Redactor, options: { level?: string } = {}): Logger {
  const wanted = (options.level || process.env.PAWL_LOG || DEFAULT_LEVEL).toLowerCase();
  const stderr = destination({ dest: STDERR, sync: true });
  // A host that closed our stderr must not take the process down.
  stderr.on("error", () => {});
  const logger = pino(
    {
      level: LEVELS.includes(wanted) ? wanted : DEFAULT_LEVEL,
      base: { pid: process.pid },
      formatters: { level: (level) => ({ level }) },
      // Masking the finished line covers messages, errors and a child logger's bindings alike.
      hooks: { streamWrite: (line) => `${JSON.stringify(redactor.mask(JSON.parse(line) as Json))}\n` },
    },
    stderr,
  );
  if (!LEVELS.includes(wanted))
    logger.warn(`"${wanted}" is not a log level. Set PAWL_LOG to one of ${LEVELS.join(", ")}.`);
  return logger;
}
