export const LATEST_SESSION_REVISION = "2025-11-25";

/** The revisions of MCP that begin with `initialize`. */
export const SESSION_REVISIONS: readonly string[] = [
  LATEST_SESSION_REVISION,
  "2025-06-18",
  "2025-03-26",
  "2024-11-05",
  "2024-10-07",
];
