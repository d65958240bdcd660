import { Cancellation, type Signal } from "../../common/cancellation.js";
import type { Clock } from "../../common/clock.js";

/** For the handshake and each page of a listing. `npx -y` may have to download the server first. */
export const SETUP_MS = 120_000;

/** Rejects, and aborts the signal, if `step` takes longer than `limitMs`. The signal also follows `outer`. */
export function withinTime<T>(
  clock: Clock,
  limitMs: number,
  step: (signal: Signal) => Promise<T>,
  outer?: Signal,
): Promise<T> {
  return new Promise((resolve, reject) => {
    const cancellation = new Cancellation();
    const abort = () => cancellation.abort();
    outer?.addEventListener("abort", abort);
    const stopTimer = clock.after(limitMs, () => {
      reject(new Error(`It did not answer within ${limitMs / 1000} s.`));
      abort();
    });
    step(cancellation)
      .then(resolve, reject)
      .finally(() => {
        stopTimer();
        outer?.removeEventListener("abort", abort);
      });
  });
}
