/** One parameter of a response's `WWW-Authenticate` header. */
export function challengeParameter(headers: Headers, name: "scope" | "resource_metadata"): string | undefined {
  const parameters = (headers.get("www-authenticate") ?? "").matchAll(
    /(?<![\w-])([\w-]+)\s*=\s*(?:"((?:[^"\\]|\\.)*)"|([^\s,]*))/g,
  );
  const [, , quoted, bare] = [...parameters].find(([, key]) => key?.toLowerCase() === name) ?? [];
  return quoted || bare || undefined;
}
