import { USUAL_DAEMON_URL, withoutSlash } from "../common/urls.js";
import type { Gate } from "../states/index.js";
import type { Context } from "./context.js";

/** What the gate needs in order to show a run to a person, in a notification. */
export function presentation({ redactor }: Context): Pick<Gate, "mask" | "cockpitUrl"> {
  return {
    // Together with the run, which may name as a secret what the value only repeats.
    mask: (value, run) => redactor.maskTogether([value, run])[0]?.value ?? null,
    cockpitUrl: () => withoutSlash(process.env.PAWL_URL || USUAL_DAEMON_URL),
  };
}
