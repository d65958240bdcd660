import { useQuery } from "@tanstack/react-query";
import { runQuery } from "../api/queries.js";
import { Text } from "../text/text.js";

/** In the dialog of an action that needs the run's turn. */
export function WaitNotice({ run }: { readonly run: string }) {
  const underWay = useQuery(runQuery(run)).data?.underWay ?? [];
  if (!underWay.length) return null;
  return (
    <p role="status">
      The run is busy with <Text>{underWay.join(", ")}</Text>, and this has to wait until that ends. Going back calls
      off what has not begun.
    </p>
  );
}
