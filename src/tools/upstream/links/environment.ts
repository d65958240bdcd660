import { COMMON_VARIABLES } from "../../sdk/constants.js";

/** Without these, a server on Windows can't find `npx.cmd` by the name `npx`, or the shell that runs it. */
const WINDOWS_COMMAND_VARIABLES = ["PATHEXT", "COMSPEC"];

/** The environment of a server's process: a few of Pawl's own variables, and those that the workflow gives. */
export function serverEnvironment(
  given: Readonly<Record<string, string>>,
  { env, platform }: Pick<NodeJS.Process, "env" | "platform"> = process,
): Record<string, string> {
  const isWindows = platform === "win32";
  // Windows ignores the case of a name, and of `PATH` and `Path` Node would pass on only the first.
  const overridden = new Set(Object.keys(given).map((name) => (isWindows ? name.toUpperCase() : name)));
  const inherited = [...COMMON_VARIABLES, ...(isWindows ? WINDOWS_COMMAND_VARIABLES : [])].flatMap((name) => {
    const value = env[name];
    // A value that begins with `()` is a function that a shell has exported.
    return value === undefined || value.startsWith("()") || overridden.has(name) ? [] : [[name, value]];
  });
  return { ...Object.fromEntries(inherited), ...given };
}
