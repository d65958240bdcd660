import fc from "fast-check";
import { expect, test } from "vitest";
import { within } from "./within.js";

test.each([
  ["/a/b/../c", "/a/"],
  ["/a", "/a"],
  ["/../a//b", "/a"],
  ["/a/b\\c", "/a"],
  ["src/x", "."],
  ["../a/x", "../a"],
  ["~/a/x", "~/a"],
  ["c:/Work/x", "C:\\work"],
  ["\\\\host\\share\\..\\x", "\\\\host\\share"],
  ["file:///a/b%20c", "file:///a"],
  ["s3://bucket/a/x", "s3://bucket/a"],
])("%j is within %j", (path, folder) => {
  expect(within(path, folder)).toBe(true);
});

test.each([
  ["/ab", "/a"],
  ["/a.txt", "/a"],
  ["/", "/a"],
  ["/a/../b", "/a"],
  ["/b/x\\y", "/a"],
  ["/b/%2e%2e/a", "/a"],
  ["b/x", "a"],
  ["../b", "../a"],
  ["~/b", "~/a"],
  ["C:\\work\\..\\x", "C:\\work"],
  ["D:\\work\\x", "C:\\work"],
  ["\\\\host\\other\\x", "\\\\host\\share"],
  ["s3://other/a", "s3://bucket/a"],
])("%j is outside %j", (path, folder) => {
  expect(within(path, folder)).toBe(false);
});

test.each([
  ["a/x", "/a"],
  ["/p/a/x", "a"],
  ["../x", "."],
  ["../p/a/x", "a"],
  ["../../x", ".."],
  ["/a/x\\..\\..\\b", "/a"],
  ["/b\\..\\a", "/a"],
  ["/a\\x", "/a"],
  ["~/x", "."],
  ["~/x", "/a"],
  ["~ann/a", "~/a"],
  ["~/../ann/a", "~/a"],
  ["C:\\a\\x", "/a"],
  ["C:x", "."],
  ["C:x", "C:\\a"],
  ["/a/x", "C:\\a"],
  ["\\\\?\\C:\\a\\x", "C:\\a"],
  ["\\\\localhost\\c$\\a", "C:\\a"],
  ["C:\\a. \\x", "C:\\a"],
  ["C:\\a::$INDEX_ALLOCATION\\x", "C:\\a"],
  ["C:\\PROGRA~1\\x", "C:\\Program Files"],
  ["/A/x", "/a"],
  ["/cafe\u0301/x", "/caf\u00e9"],
  ["/a\0/../b", "/a"],
  ["file:///a/x", "/a"],
  ["file:///a/x", "."],
  ["file://localhost/a/x", "file:///a"],
  ["file:///%61/x", "file:///a"],
  ["file:///a/%2e%2e/b", "file:///a"],
  ["file:///a/x?/../../b", "file:///a"],
  ["", "/a"],
  ["/a", ""],
])("the text does not tell whether %j is within %j", (path, folder) => {
  expect(within(path, folder)).toBeUndefined();
});

test("a subfolder adds no path to its folder, and hides none that is outside it, as the prover assumes", () => {
  const root = fc.constantFrom("", "/", "//", "./", "~/", "C:\\", "c:/", "C:", "file:///", "s3://");
  const unit = fc.constantFrom("/a", "/a", "/b", "/A", "/..", "\\..", "\\a", "/%2e", "?", "/");
  const tail = fc.string({ unit, maxLength: 3 });
  const seen = { inside: 0, outside: 0 };
  const property = fc.property(root, tail, tail, tail, (start, first, second, third) => {
    const [folder, subfolder] = [start + first, start + first + second];
    if (folder.startsWith("\\") || !within(subfolder, folder)) return;
    if (within(subfolder + third, subfolder)) {
      seen.inside++;
      expect(within(subfolder + third, folder)).toBe(true);
    }
    if (within(start + third, folder) === false) {
      seen.outside++;
      expect(within(start + third, subfolder)).toBe(false);
    }
  });
  fc.assert(property, { seed: 1, numRuns: 2000 });
  expect(Math.min(seen.inside, seen.outside)).toBeGreaterThan(100);
});
