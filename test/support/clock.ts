/** A clock that moves only when it is told to. */
export function manualClock(start = Date.parse("2030-01-01T00:00:00Z")) {
  let now = start;
  const timers = new Set();
  return {
    now: () => now,
    after(delayMs, action) {
      const timer = { at: now + delayMs, action };
      timers.add(timer);
      return () => timers.delete(timer);
    },
    /** When each timer is due. */
    pending: () => [...timers].map(({ at }) => at),
    advance(byMs) {
      now += byMs;
      for (const timer of [...timers].sort((a, b) => a.at - b.at)) {
        if (timer.at <= now && timers.delete(timer)) timer.action();
      }
    },
  };
}
