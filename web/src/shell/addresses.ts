export function runAddress(run: string): string {
  return `/runs/${encodeURIComponent(run)}`;
}

export function workflowAddress(name: string): string {
  return `/workflows/${encodeURIComponent(name)}`;
}

/** The router decodes all of a path's escapes but those of reserved characters, such as a slash. */
export function workflowNameIn(parameter: string): string {
  return parameter.replace(/%[2-4][\dA-F]/gi, decodeURIComponent);
}

export function searchAddress(query: Record<string, string>): string {
  return `/search?${new URLSearchParams(query)}`;
}

export function runsAddress(query: Record<string, string>): string {
  return `/?${new URLSearchParams(query)}`;
}
