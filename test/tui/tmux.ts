import { execFile, spawnSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { promisify } from "node:util";
import { expect, onTestFinished } from "vitest";

/** For `describe.skipIf(!hasTmux)`. Under CI=true it is always true, so that a missing tmux fails the tests. */
export const hasTmux = spawnSync("tmux", ["-V"]).status === 0 || process.env.CI === "true";
if (!hasTmux) console.warn("Skipping the tests of pawl tui: tmux was not found. Install tmux to run them.");

/** The shell stays after the view has gone, and says what it left behind. */
const SCRIPT = `
echo before the view; modes=$(stty -g); read go
sh -c 'echo $$ > tui.pid; exec "$@"' - "$@"
code=$?; [ "$modes" = "$(stty -g)" ] && echo "exit $code, modes restored"; read done`;

/** `pawl tui` in an 80×24 window of a tmux server of its own, whose socket is in the sandbox. */
export async function openTui(box, { env = {}, nodeFlags = [] } = {}) {
  const { TMUX, NO_COLOR, ...inherited } = box.env;
  const options = { cwd: box.folder, env: { ...inherited, ...env } };
  const tmux = async (...args) =>
    (await promisify(execFile)("tmux", ["-u", "-S", box.path("tmux.sock"), ...args], options)).stdout;
  const settings = box.write("tmux.conf", "set -g status off\n");
  const command = ["sh", "-c", SCRIPT, "-", box.node, ...nodeFlags, box.program, "tui"];
  await tmux("-f", settings, "new-session", "-d", "-x", "80", "-y", "24", ...command);
  onTestFinished(() => tmux("kill-server"));
  await tmux("pipe-pane", `cat > '${box.path("tui.out")}'`, ";", "send-keys", "Enter");

  const screen = () => tmux("capture-pane", "-p");
  /** Waits for a text or a pattern, and resolves to the screen that had it. */
  const shows = async (wanted) => {
    let last = "";
    await expect.poll(async () => (last = await screen())).toMatch(wanted);
    return last;
  };
  await shows("● live");
  return {
    tmux,
    screen,
    shows,
    press: (...keys) => tmux("send-keys", ...keys),
    type: (text) => tmux("send-keys", "-l", text),
    paste: (text) => tmux("set-buffer", text, ";", "paste-buffer", "-p"),
    signal: (name) => process.kill(Number(readFileSync(box.path("tui.pid"), "utf8")), name),
    /** Every byte that the terminal was sent. */
    written: () => (existsSync(box.path("tui.out")) ? readFileSync(box.path("tui.out"), "utf8") : ""),
  };
}
