import DataLoader from "dataloader";

const LARGEST_BATCH = 100;

/**
 * Turns a function of many items into a function of one. The items that come within one turn of the event loop are
 * handled together, so a busy process makes few trips to its database and an idle one waits for nothing.
 * `handle` gives a result or an error for each item, in order.
 */
export function batched<Item, Result>(
  handle: (items: readonly Item[]) => Promise<(Result | Error)[]>,
): (item: Item) => Promise<Result> {
  const loader = new DataLoader(handle, { cache: false, maxBatchSize: LARGEST_BATCH, batchScheduleFn: setImmediate });
  return (item) => loader.load(item);
}

/** Resolves once every batch that has an item now has been started. */
export function afterBatches(): Promise<void> {
  return new Promise((resolve) => setImmediate(resolve));
}
