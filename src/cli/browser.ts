import { spawn } from "node:child_process";

/** None of these goes through a shell, where the `&` of a URL would end the command. */
const OPENERS: Partial<Record<NodeJS.Platform, string[]>> = {
  darwin: ["open"],
  win32: ["rundll32", "url.dll,FileProtocolHandler"],
};

/** Opens a web page with `BROWSER`, or else, for someone at a terminal, with the system's browser. It may do nothing. */
export function openInBrowser(url: string): void {
  const { BROWSER } = process.env;
  if (!BROWSER && !process.stderr.isTTY) return;
  const [command = "xdg-open", ...args] = BROWSER ? [BROWSER] : (OPENERS[process.platform] ?? []);
  spawn(command, [...args, url], { detached: true, stdio: "ignore" })
    .on("error", () => {})
    .unref();
}
