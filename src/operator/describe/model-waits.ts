import type { ModelWait } from "../types.js";

/** Such as "2 tries have failed." and what the last one met. */
export function describeTries({ failedTries, message }: ModelWait): string {
  if (message === null) return "It has not answered yet.";
  return `${failedTries === 1 ? "1 try has" : `${failedTries} tries have`} failed. ${message}`;
}
