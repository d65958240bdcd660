/** The variables that MCP clients commonly pass to a server. */
const POSIX_VARIABLES = ["HOME", "LOGNAME", "PATH", "SHELL", "TERM", "USER"];
const WINDOWS_VARIABLES = [
  "APPDATA",
  "HOMEDRIVE",
  "HOMEPATH",
  "LOCALAPPDATA",
  "PATH",
  "PROCESSOR_ARCHITECTURE",
  "PROGRAMFILES",
  "SYSTEMDRIVE",
  "SYSTEMROOT",
  "TEMP",
  "USERNAME",
  "USERPROFILE",
  // Without these two, a server can't find `npx.cmd` by the name `npx`, or the shell that runs it.
  "PATHEXT",
  "COMSPEC",
];

/** The environment of a server's process: a few of Pawl's own variables, and those that the workflow gives. */
export function serverEnvironment(
  given: Readonly<Record<string, string>>,
  { env, platform }: Pick<NodeJS.Process, "env" | "platform"> = process,
): Record<string, string> {
  const isWindows = platform === "win32";
  // Windows ignores the case of a name, and of `PATH` and `Path` Node would pass on only the first.
  const overridden = new Set(Object.keys(given).map((name) => (isWindows ? name.toUpperCase() : name)));
  const inherited = (isWindows ? WINDOWS_VARIABLES : POSIX_VARIABLES).flatMap((name) => {
    const value = env[name];
    // A value that begins with `()` is a function that a shell has exported.
    return value === undefined || value.startsWith("()") || overridden.has(name) ? [] : [[name, value]];
  });
  return { ...Object.fromEntries(inherited), ...given };
}
