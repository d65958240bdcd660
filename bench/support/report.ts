export function quantile(values: readonly number[], share: number): number {
  const sorted = [...values].sort((a, b) => a - b);
  return sorted[Math.min(Math.floor(sorted.length * share), sorted.length - 1)] ?? Number.NaN;
}

export const median = (values: readonly number[]) => quantile(values, 0.5);

export async function timeMs(work: () => unknown): Promise<number> {
  const start = performance.now();
  await work();
  return performance.now() - start;
}

/** The median of each subject's measure. Subjects alternate, so that a busy spell of the machine hits all alike. */
export async function alternating<Name extends string>(
  { rounds, each }: { rounds: number; each: number },
  subjects: Record<Name, () => unknown>,
): Promise<Record<Name, number>> {
  const entries = Object.entries<() => unknown>(subjects).map(([name, work]) => ({
    name,
    work,
    timesMs: [] as number[],
  }));
  // Round 0 warms up.
  for (let round = 0; round <= rounds; round++) {
    for (const { work, timesMs } of round % 2 ? entries : entries.toReversed()) {
      for (let count = 0; count < each; count++) {
        const elapsedMs = await timeMs(work);
        if (round > 0) timesMs.push(elapsedMs);
      }
    }
  }
  return Object.fromEntries(entries.map(({ name, timesMs }) => [name, median(timesMs)])) as Record<Name, number>;
}

export function figure(label: string, value: number, unit: string): void {
  console.log(`  ${label.padEnd(58)}${format(value).padStart(9)} ${unit}`);
}

/** Prints a figure beside its ceiling. A miss fails the benchmark. */
export function target(label: string, value: number, unit: string, ceiling: number): void {
  judge(label, value, unit, value <= ceiling, `at most ${format(ceiling)}`);
}

/** Like `target`, for a figure that must reach a floor. */
export function minimum(label: string, value: number, unit: string, floor: number): void {
  judge(label, value, unit, value >= floor, `at least ${format(floor)}`);
}

function judge(label: string, value: number, unit: string, isMet: boolean, bound: string): void {
  figure(label, value, `${unit.padEnd(4)} ${isMet ? "met" : "MISSED"}: ${bound}`);
  if (!isMet) process.exitCode = 1;
}

function format(value: number): string {
  return value.toFixed(Math.abs(value) < 10 ? 2 : Math.abs(value) < 100 ? 1 : 0);
}
