import type { Json } from "../../../src/common/json.js";

const LONGEST_FILE_NAME = 60;
/** The browser reads a download's address only after the click has returned. */
const ADDRESS_KEPT_MS = 60_000;

/** A string is itself, and all else is JSON. So is a string with half a surrogate pair, which UTF-8 can't hold. */
function serialise(value: Json): { text: string; extension: string } {
  if (typeof value === "string" && !/\p{Surrogate}/u.test(value)) return { text: value, extension: "txt" };
  return { text: JSON.stringify(value, null, 2), extension: "json" };
}

export function download(name: string, value: Json): void {
  const { text, extension } = serialise(value);
  const link = document.createElement("a");
  link.href = URL.createObjectURL(new Blob([text], { type: "application/octet-stream" }));
  link.download = `${name.slice(0, LONGEST_FILE_NAME).replace(/[^\w-]+/g, "_") || "value"}.${extension}`;
  link.click();
  setTimeout(() => URL.revokeObjectURL(link.href), ADDRESS_KEPT_MS);
}

export async function copy(value: Json): Promise<void> {
  const { text } = serialise(value);
  if (isSecureContext) return navigator.clipboard.writeText(text);
  // A page on plain HTTP, as when a phone reaches the daemon over a local network, has only this older way.
  const supply = (event: ClipboardEvent) => {
    event.clipboardData?.setData("text/plain", text);
    event.preventDefault();
  };
  document.addEventListener("copy", supply);
  const isCopied = document.execCommand("copy");
  document.removeEventListener("copy", supply);
  if (!isCopied) throw new Error("The browser refused to copy.");
}
