import { posix, win32 } from "node:path";
import { unescape as decodePercents } from "node:querystring";

/** A path with its `.` and `..` resolved. The root is empty for a relative path, whose names may start with `..`. */
interface Parts {
  readonly root: string;
  readonly names: readonly string[];
}

const WINDOWS_ROOT = /^([A-Za-z]:[\\/]|\\\\)/;
const DRIVE = /^[A-Za-z]:/;
const URL_ROOT = /^(file:(\/\/[^/]+)?|[a-z][a-z\d+.-]+:(?=\/\/))/i;
/** Many tools take a leading ~ for a home folder. */
const HOME_OR_TOP = /^(~[^/]*|\/)/;

/**
 * Whether `path` is `folder` or lies under it, by the text alone. Undefined where that depends on who reads the text:
 * on a tool's working folder, its operating system or its file system.
 */
export function within(path: string, folder: string): boolean | undefined {
  if ([path, folder].some((text) => text === "" || text.includes("\0"))) return undefined;
  const isWindows = WINDOWS_ROOT.test(folder);
  if (!isWindows && DRIVE.test(path)) return undefined;

  // Any other folder may be on either system, and only one of them takes a backslash for a separator.
  const readings = isWindows ? [onWindows] : [onPosix, withBackslashes, asUrl];
  const pairs = readings.map((read) => [read(folder), read(path)] as const);
  if (pairs.every(([outer, inner]) => contains(outer, inner))) return true;
  // Windows also knows a long name by a short one, such as PROGRA~1.
  if (isWindows && /~\d/.test(path + folder)) return undefined;
  return pairs.every(([outer, inner]) => contains(folded(outer), folded(inner)) === false) ? false : undefined;
}

function contains(outer: Parts, inner: Parts): boolean | undefined {
  if (outer.root !== inner.root) return areSeparate(outer.root, inner.root) ? false : undefined;
  // What lies above the start of a relative path has names that the text does not give.
  if (outer.names.lastIndexOf("..") !== inner.names.lastIndexOf("..")) return undefined;
  return outer.names.every((name, index) => name === inner.names[index]);
}

/** Two drives, or two network shares. Roots of different sorts may be two ways to one place. */
function areSeparate(...roots: string[]): boolean {
  return [/^[a-z]:\\$/, /^\\\\[^?.]/].some((sort) => roots.every((root) => sort.test(root)));
}

function onWindows(text: string): Parts {
  const normal = win32.normalize(text.toLowerCase());
  const { root } = win32.parse(normal);
  return { root, names: namesIn(normal.slice(root.length).replaceAll("\\", "/")) };
}

function onPosix(text: string): Parts {
  const [root = ""] = URL_ROOT.exec(text) ?? HOME_OR_TOP.exec(text) ?? [];
  return { root, names: namesIn(root === "/" ? text : `./${text.slice(root.length)}`) };
}

function withBackslashes(text: string): Parts {
  return onPosix(text.replaceAll("\\", "/"));
}

function asUrl(text: string): Parts {
  return withBackslashes(URL_ROOT.test(text) ? decodePercents(text.replace(/[?#].*|[\t\n\r]/gs, "")) : text);
}

function namesIn(path: string): string[] {
  return posix
    .normalize(path)
    .split("/")
    .filter((name) => name !== "" && name !== ".");
}

/** Drops what some file systems ignore: case, how an accent is encoded, a `:stream`, and final dots and spaces. */
function folded({ root, names }: Parts): Parts {
  const fold = (name: string) =>
    name
      .normalize("NFD")
      .toLowerCase()
      .toUpperCase()
      .replace(/:.*/s, "")
      .replace(/(?<![.\s])[.\s]+$/, "");
  return { root, names: names.map((name) => (name === ".." ? name : fold(name))) };
}
