import { hashKey, type QueryKey } from "@tanstack/react-query";
import { useEffect, useState } from "react";
import { OperatorError } from "../../../src/operator/client.js";
import { changesFates } from "../../../src/operator/describe/rollbacks.js";
import { leavesDoubt } from "../../../src/states/model/events.js";
import { cache } from "./cache.js";
import { api, type FeedItem, type LogEvent, useIsApprover } from "./client.js";
import { EVENTS_PER_PAGE, KEYS } from "./queries.js";

const PAUSE_BETWEEN_READS_MS = 60;
const LOOK_EVERY_MS = 2000;

/** `refused` is final: the daemon answered, and will not stream to this page. */
export type Connection = "connecting" | "live" | "reconnecting" | "refused";

/**
 * Follows the ledger while it is mounted, and has every view that an event touches read again. An approver may not
 * follow the ledger, so their inbox is read at intervals.
 */
export function useLiveUpdates(): Connection {
  const isApprover = useIsApprover();
  const [connection, setConnection] = useState<Connection>("connecting");
  useEffect(() => {
    if (isApprover) {
      const look = async () => {
        await cache.refetchQueries({ queryKey: KEYS.inbox }, { cancelRefetch: false });
        const error = cache.getQueryState(KEYS.inbox)?.error;
        setConnection(error instanceof OperatorError && error.status === 0 ? "reconnecting" : "connecting");
      };
      const timer = setInterval(look, LOOK_EVERY_MS);
      return () => clearInterval(timer);
    }
    const leaving = new AbortController();
    const onState = (state: Connection) => {
      setConnection(state);
      if (state === "live") void refresh([]);
    };
    const follow = async () => {
      for await (const item of api.follow({ signal: leaving.signal, onState })) take(item);
    };
    follow().catch(() => setConnection("refused"));
    // A deadline that passes, or a process that dies, makes no event until someone lists the runs.
    const timer = setInterval(() => api.runs({ limit: 1 }).catch(() => {}), LOOK_EVERY_MS);
    return () => {
      leaving.abort();
      clearInterval(timer);
    };
  }, [isApprover]);
  return connection;
}

function take({ run, event }: FeedItem): void {
  if (run === null) return;
  // A run that is on screen has a tail, and shows the event without waiting for any read.
  cache.setQueryData<LogEvent[]>(KEYS.tail(run), (tail) => tail && [...tail, event].slice(-EVENTS_PER_PAGE));

  const touched = [KEYS.run(run), KEYS.present(run), KEYS.runs];
  if (changesFates(event)) touched.push(KEYS.fates(run));
  if (!isRoutine(event)) touched.push(KEYS.inbox);
  for (const key of touched) void refresh(key);
}

/** The bulk of a busy ledger, none of which gives a person something to do or takes it away. */
function isRoutine(event: LogEvent): boolean {
  if (event.type === "call") return event.origin === "caller" && !leavesDoubt(event);
  return event.type === "intent" || event.type === "look_up" || event.type === "minion_turn";
}

/** The keys that are being read, and whether each has changed again since its read began. */
const reading = new Map<string, boolean>();

/** Reads at once, and then once more for any number of events that came meanwhile, so a flood builds no backlog. */
async function refresh(queryKey: QueryKey): Promise<void> {
  const hash = hashKey(queryKey);
  const isUnderWay = reading.has(hash);
  reading.set(hash, true);
  if (isUnderWay) return;
  while (reading.get(hash)) {
    reading.set(hash, false);
    // A first read that is under way may be older than the event, and invalidating alone would let it stand.
    await cache.cancelQueries({ queryKey });
    await cache.invalidateQueries({ queryKey });
    await new Promise((resolve) => setTimeout(resolve, PAUSE_BETWEEN_READS_MS));
  }
  reading.delete(hash);
}
