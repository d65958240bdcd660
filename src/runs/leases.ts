import { randomUUID } from "node:crypto";
import { hostname } from "node:os";
import { isRunning } from "../common/processes.js";
import type { Lease } from "../ledger/index.js";

export const LEASE_MS = 15_000;
/** Two renewals may fail before the lease runs out. */
export const RENEW_EVERY_MS = LEASE_MS / 3;

const HOST = hostname();

export function newHolder(): string {
  return `${process.pid} ${randomUUID()} ${HOST}`;
}

/**
 * Whether a lease's holder may still be at work. Taking a live holder for dead is safe: its write is put in doubt,
 * and its answer then settles the doubt.
 */
export function isAlive(lease: Lease | undefined, now: number): boolean {
  if (!lease || lease.expiresAt <= now) return false;
  const [pid, , ...host] = lease.holder.split(" ");
  return host.join(" ") !== HOST || Number(pid) === process.pid || isRunning(Number(pid));
}
