import { expect, test } from "vitest";
import { ResourcePattern } from "./pattern.js";

const pattern = (text) => new ResourcePattern("docs", text, []);

test.each([
  ["docs://guide/**", "docs://guide/a/b.md?v=1#top"],
  ["docs://guide/**", "docs://guide/.hidden/a..b/100%"],
  ["docs://guide/**", "docs://guide/caf%C3%A9%20menu"],
  ["docs://guide/**/*.md", "docs://guide/a.md"],
  ["file:///my%20docs/*", "file:///my%20docs/a%20b"],
  ["db://rows?id=*", "db://rows?id=5"],
  ["docs://a/../b", "docs://a/../b"],
  ["**", "docs://a/../b"],
])("%s takes in %s", (text, uri) => expect(pattern(text).matches(uri)).toBe(true));

test.each(
  [
    ...["..", "%2e%2e", "%2E.", ".%2e", "%252e%252E", "%25252e%25252e", "%%32%65%%32%65", ".\t.", ".\n.", ".%09."],
    ...[".. ", "..;x", "%c0%ae%c0%ae", "%u002e%u002e", "\uff0e\uff0e", "\u2025", "a/../..", "a\\..\\..", "a%5c..%5C.."],
  ].flatMap((up) => [`${up}/secret`, `${up}%2fsecret`, `${up}\\secret`, up]),
)("docs://guide/** does not take in docs://guide/%s", (path) => {
  expect(pattern("docs://guide/**").matches(`docs://guide/${path}`)).toBe(false);
});

test.each([
  ["docs://guide/**", "docs://guidebook/a"],
  ["docs://guide/**", "DOCS://GUIDE/a"],
  ["docs://guide/**", "docs://guide//etc/passwd"],
  ["docs://guide/**", "docs://guide/%2Fetc/passwd"],
  ["docs://guide/**", "docs://guide/a?path=../b"],
  ["docs://guide/*", "docs://guide/a%2Fb"],
  ["docs://guide/*", "docs://guide/a\\b"],
  ["docs://a/*/b", "docs://a/./b"],
  ["docs://a/*/b", "docs://a//b"],
  ["docs://a/*.md", "docs://a/keys.txt#.md"],
  ["docs://a/*.md", "docs://a/keys.txt%3F.md"],
  ["docs://a/*.md", "docs://a/keys.txt%00.md"],
  ["https://*.example.com/**", "https://other.test\\.example.com/"],
])("%s does not take in %s", (text, uri) => expect(pattern(text).matches(uri)).toBe(false));

test("whatever is taken in is still inside once a URL parser has resolved it", () => {
  const pieces = [".", "..", "/", "/", "\\", "%2e", "%2f", "%25", "2e", "\t", " ", "a", "?", "#"];
  let seed = 7;
  const piece = () => {
    seed = (seed * 48271) % 2147483647;
    return pieces[seed % pieces.length];
  };
  const guide = pattern("file:///guide/**");
  const uris = Array.from({ length: 5000 }, () => `file:///guide/${Array.from({ length: 5 }, piece).join("")}`);
  const taken = uris.filter((uri) => guide.matches(uri));
  expect(taken.length).toBeGreaterThan(500);
  const resolved = (uri) => [uri, unescape(uri), unescape(unescape(uri))].map((text) => new URL(text).pathname);
  expect(taken.filter((uri) => resolved(uri).some((path) => !path.startsWith("/guide/")))).toEqual([]);
});

test.each([
  ["docs://guide/**", "docs://guide/{page}", true],
  ["db://users/**", "db://{table}/rows/{id}", true],
  ["file:///srv/docs/*", "file:///{+path}", true],
  ["docs://guide/intro", "docs://guide/{page}{?version}", true],
  ["docs://guide/**", "docs://secret/{page}", false],
  ["docs://guide/**", "docs://{id}", false],
  ["docs://guide/**", "docs://guide/../{page}", false],
])("%s meets the template %s: %s", (text, template, meets) => expect(pattern(text).meets(template)).toBe(meets));
