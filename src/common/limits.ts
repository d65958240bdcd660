const MIB = 1024 * 1024;

/** The sizes past which input is refused. */
export const LIMITS = {
  argumentBytes: 16 * MIB,
  argumentDepth: 64,
  resultBytes: 16 * MIB,
  /** Expressions see a result that is nested deeper as its text. */
  resultDepth: 256,
  goalBytes: 1 * MIB,
  variableBytes: 4 * MIB,
  workflowBytes: 2 * MIB,
  /** Files that programs write: a lock, or a client's config, in which Claude Code also keeps its history. */
  generatedFileBytes: 64 * MIB,
  /** Longer arguments and results are recorded as a hash and an excerpt. */
  recordedResultBytes: 256 * 1024,
  itemsPerEach: 1000,
  openApprovalsPerRun: 20,
} as const;

export function formatMebibytes(bytes: number): string {
  return `${bytes / MIB} MiB`;
}
