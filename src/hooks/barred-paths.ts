import { type Stats, statSync } from "node:fs";
import { isInside, resolveLinks } from "../common/paths.js";
import { type ProtectedPaths, protectionBy } from "../protected/index.js";
import { isOfProcess } from "./clients/client.js";

/** An edit can also make a repository of its own in any folder, whose hooks run when a person uses git there. */
const GIT_SETTINGS = /[\\/]\.git([\\/](hooks|config)([\\/]|$)|$)/i;

/** Returns the test that says why a real path is closed to a tool in every state, as the rest of a sentence about it. */
export function barredPaths({ hidden, readOnly }: ProtectedPaths, tool: "read" | "search" | "edit") {
  const isEdit = tool === "edit";
  const protectionOf = protectionBy({ hidden, readOnly: isEdit ? readOnly : [] });
  return (path: string): string | undefined => {
    const protection = isOfProcess(path) ? "hidden" : protectionOf(path);
    if (protection === "hidden") return "is hidden from the agent in every state.";
    if (protection || (isEdit && GIT_SETTINGS.test(path))) {
      return "is protected in every state. Only a person may change it.";
    }

    const file = statOf(path);
    // A read of a folder, or of a glob in it, gives the whole text of its files.
    if (tool === "read" && file?.isDirectory()) {
      const holdsHidden = hidden.some((other) => statOf(other) && isInside(resolveLinks(other), path));
      return holdsHidden ? "holds a hidden file. Name each file to read, or a narrower folder." : undefined;
    }
    if (!file?.isFile() || file.nlink < 2) return undefined;
    if (isEdit) return "has another name through a hard link, so an edit could reach a file that it may not.";
    const isHidden = hidden.map(statOf).some((other) => other?.ino === file.ino && other.dev === file.dev);
    return isHidden ? "is a hard link to a hidden file." : undefined;
  };
}

function statOf(path: string): Stats | undefined {
  try {
    return statSync(path, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}
