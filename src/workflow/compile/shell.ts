import { resolve } from "node:path";
import { expandHome } from "../../common/paths.js";
import { propertiesOf } from "../arguments.js";
import type { Path } from "../findings.js";
import type { WrittenFile } from "../format/file.js";
import type { Call, ShellServer, Use } from "../model.js";
import { commandArguments, grantsRight, isCommand, RIGHTS, shellPath } from "../shell.js";
import { type Context, compileEach, refuseKeys } from "./context.js";
import type { Machine } from "./settings.js";

type WrittenServer = NonNullable<WrittenFile["servers"]>[string];

export const SHELL_KEYS = ["hide", "scratch", "unix_sockets"] as const;

export function compileShellServer(
  written: WrittenServer,
  at: Path,
  setup: Machine & Pick<Context, "findings">,
): Omit<ShellServer, "env"> {
  const { environment, findings } = setup;
  refuseKeys(written, ["command", "args", "url", "headers", "oauth", "roots", "trust_errors"], at, setup, {
    reason: "is not for a shell",
    hint: `A shell has cwd, env, ${SHELL_KEYS.join(", ")}. A tool binds its command under with.`,
  });
  if (written.unix_sockets) {
    findings.warning("unix_sockets", [...at, "unix_sockets"], "commands can reach this machine's Unix sockets", {
      hint: "A service behind one, such as Docker, tmux or systemd, runs commands unconfined. List its folder under hide.",
      onKey: true,
    });
  }
  const cwd = resolve(setup.directory, environment.expand(written.cwd ?? ".", [...at, "cwd"]).text);
  const paths = (key: "hide" | "scratch") =>
    compileEach(written[key], [...at, key], (path, pathAt) => {
      const { text } = environment.expand(path, pathAt);
      const [issue] = shellPath.safeParse(text).error?.issues ?? [];
      if (issue) findings.error("invalid_value", pathAt, `a path under ${key} ${issue.message}`);
      return resolve(cwd, expandHome(text));
    });
  return { cwd, hide: paths("hide"), scratch: paths("scratch"), unixSockets: written.unix_sockets ?? false };
}

/** Checks what is bound for a shell's command, as far as it is written out. */
export function checkBoundCommand({ use, with: bound, at }: Pick<Call | Use, "use" | "with" | "at">, context: Context) {
  if (!isCommand(context, use)) return;
  for (const [name, schema] of Object.entries(commandArguments.shape)) {
    const [issue] = (bound[name]?.isConstant && schema.safeParse(bound[name].source).error?.issues) || [];
    if (issue) context.findings.error("invalid_value", [...at, "with", name], `${name} ${issue.message}`);
  }
}

/** A call's `effect`. A shell's command is a write when it is given a path to write or a host to reach. */
export function effectOfCall(call: Call, context: Context): Call["effect"] {
  if (!isCommand(context, call.use)) return call.effect;
  const { findings } = context;
  checkBoundCommand(call, context);
  for (const name of RIGHTS.filter((right) => propertiesOf(call.input?.json).includes(right))) {
    findings.error("bound_argument", [...call.at, "input", "properties", name], `"${name}" can only be bound`, {
      hint: "No caller may choose a command's rights. Move it under with.",
      onKey: true,
    });
  }
  const right = rightOf(call);
  if (right && call.effect === "read") {
    findings.error("invalid_value", [...call.at, "effect"], `a command with ${right} is not a read`, {
      hint: "Take effect out. For a folder that only holds caches, use the server's scratch.",
    });
  }
  return right ? "write" : call.effect;
}

export function checkLookUp(lookUp: Use, context: Context): void {
  const right = isCommand(context, lookUp.use) && rightOf(lookUp);
  if (!right) return;
  context.findings.error("look_up_writes", [...lookUp.at, "with", right], `a command with ${right} is not read-only`, {
    hint: "A look-up runs before any rule or approval, so it may only read. Make a write in a step.",
    onKey: true,
  });
}

function rightOf({ with: bound }: Pick<Use, "with">): string | undefined {
  return RIGHTS.find((name) => grantsRight(bound[name]?.source));
}
