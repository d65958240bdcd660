import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { chromium } from "playwright-core";

const NAMES = ["chromium", "chromium-browser", "google-chrome", "chrome.exe"];

export const executablePath = (process.env.PATH ?? "")
  .split(delimiter)
  .flatMap((folder) => NAMES.map((name) => join(folder, name)))
  .find(existsSync);

/** For `describe.skipIf(!hasChromium)`. Under CI=true it is always true, so that a missing browser fails the tests. */
export const hasChromium = executablePath !== undefined || process.env.CI === "true";
if (!hasChromium) console.warn("Skipping the cockpit's tests: chromium is not on PATH. Install it to run them.");

export function launchChromium() {
  if (!executablePath) throw new Error("Chromium is needed, and it is not on PATH. Install chromium.");
  return chromium.launch({ executablePath, args: ["--disable-gpu", "--disable-quic"] });
}
