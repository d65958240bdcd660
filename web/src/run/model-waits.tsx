import { Hourglass } from "lucide-react";
import { counted } from "../../../src/common/counted.js";
import { describeTries } from "../../../src/operator/describe/model-waits.js";
import type { ModelWait } from "../api/client.js";
import { Name, Text } from "../text/text.js";
import { Notice } from "../ui/notice.js";
import { ClockTime } from "../ui/time.js";

/** One notice, about the longest wait, since a hundred minions may wait for one model. */
export function ModelWaitNotice({ waits }: { readonly waits: readonly ModelWait[] }) {
  const [longest, ...others] = waits.toSorted((a, b) => a.since.localeCompare(b.since));
  if (!longest) return null;
  return (
    <Notice tone="warn" icon={Hourglass} role="status">
      <strong>
        Waiting for the model <Name>{longest.model}</Name>
      </strong>{" "}
      in <Name>{longest.state}</Name> since <ClockTime time={longest.since} />. <Text>{describeTries(longest)}</Text>
      {others.length > 0 && ` (And ${counted(others.length, "more minion")}.)`}
    </Notice>
  );
}
