/** `formatCount(1200)` is "1,200". A fraction keeps all its digits. */
export function formatCount(count: number): string {
  return count.toLocaleString("en", { maximumFractionDigits: 20 });
}

/** `counted(1200, "run")` is "1,200 runs". */
export function counted(count: number, noun: string): string {
  return `${formatCount(count)} ${noun}${count === 1 ? "" : "s"}`;
}
