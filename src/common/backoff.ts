export interface BackoffPolicy {
  readonly firstMs: number;
  readonly longestMs: number;
}

/**
 * The pause after so many failures in a row. It doubles with each one. It reads no clock and draws no random number,
 * so the gate can use it too.
 *
 * @example backoffMs({ firstMs: 100, longestMs: 10_000 }, 3) // 400
 */
export function backoffMs({ firstMs, longestMs }: BackoffPolicy, failures: number): number {
  return failures < 1 ? 0 : Math.min(firstMs * 2 ** (failures - 1), longestMs);
}

/** The pause that a `Retry-After` header asks for, in seconds or as a date. Undefined when it says neither. */
export function parseRetryAfter(header: string | null | undefined, now: number): number | undefined {
  if (!header) return undefined;
  const seconds = Number(header);
  const pauseMs = Number.isNaN(seconds) ? Date.parse(header) - now : seconds * 1000;
  return Number.isNaN(pauseMs) ? undefined : Math.max(pauseMs, 0);
}
