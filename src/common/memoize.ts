const MOST_KEPT = 10_000;
export const LONGEST_MEMOIZED = 256;

/** Keeps the results for short texts, since a run's names and secrets come again with every commit. */
export function memoize<Result>(compute: (text: string) => Result): (text: string) => Result {
  const results = new Map<string, Result>();
  return (text) => {
    let result = results.get(text);
    if (result !== undefined) return result;
    result = compute(text);
    if (results.size === MOST_KEPT) results.clear();
    // The key is copied, because a part of a string keeps the whole alive.
    if (text.length <= LONGEST_MEMOIZED) results.set(structuredClone(text), result);
    return result;
  };
}
