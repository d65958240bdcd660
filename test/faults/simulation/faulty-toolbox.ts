import { requestKey } from "../../../src/states/index.js";
import { bridgeError, toolError } from "../../../src/tools/answers.js";
import type { SendOptions, Toolbox } from "../../../src/tools/index.js";
import type { Process } from "./process.js";
import { CATALOG, READS } from "./workflows.js";

const text = (words) => [{ type: "text", text: words }];
const fault = (kind, code) => ({ kind, code, message: `Simulated: ${kind}, ${code}.` });

/** An upstream that counts what it carries out, behind a link that loses and delays both ways. */
export function faultyToolbox(process: Process): Toolbox {
  const { world, name } = process;
  const { scheduler, history, random } = world;

  /** Without the safeguard, a write that was lost passes for one that never left. */
  const lost = (code) => (world.options.without === "doubt" ? fault("unsent", "unavailable") : fault("lost", code));

  const bridgeFault = () => (world.options.without === "bridge_errors" ? toolError : bridgeError)("Timed out.");

  function carryOut(request, write) {
    if (world.strikes("tool_error", name)) return { content: text("Declined."), isError: true };
    if (write) {
      write.effects++;
      history.effects.push(write);
      world.trace("upstream", () => `did ${request.use} ${JSON.stringify(request.arguments)}`);
    }
    const isUnusable = request.use === "bank.pay" && world.strikes("unusable", name);
    return { content: text("Done."), structuredContent: isUnusable ? {} : { receipt: scheduler.now } };
  }

  function travel(request, write, tally, { signal, onLateAnswer }: SendOptions) {
    return new Promise((resolve) => {
      let isOverdue = false;
      const stopTimer = process.after(request.timeoutMs, () => {
        isOverdue = true;
        resolve(lost("timeout"));
      });
      const answer = (outcome) => {
        stopTimer();
        if (!isOverdue) resolve(outcome);
        else if (outcome.kind === "result") onLateAnswer?.(outcome);
      };
      if (signal?.aborted) answer(fault("unsent", "cancelled"));
      signal?.addEventListener("abort", () => answer(fault("lost", "cancelled")));

      const loss =
        (world.strikes("lost", name) && lost("unavailable")) || (world.strikes("bridge_error", name) && bridgeFault());
      const arrives = !loss || random.chance(0.5);
      const tookMs = world.strikes("late", name)
        ? random.between(8000, 14_000)
        : random.between(1, world.strikes("slow", name) ? 7900 : 200);
      const arrivalMs = random.between(0, tookMs);
      // The upstream goes on whatever becomes of the process.
      scheduler.after(arrivalMs, () => {
        const result = arrives && carryOut(request, write);
        tally.onItsWay--;
        process.after(tookMs - arrivalMs, () => answer(loss || { kind: "result", result }));
      });
    });
  }

  return {
    catalog: async () => CATALOG,
    starting: () => undefined,
    onCatalogChange: () => () => {},
    close: async () => {},
    async send(request, options = {}) {
      const key = requestKey(request.use, request.arguments);
      const place = process.intents.findIndex(([other]) => other === key);
      const write = place < 0 ? undefined : process.intents.splice(place, 1)[0][1];
      if (!process.isOver && !READS.some((read) => request.use === `bank.${read}`)) {
        history.sends.push({ request, write, isSynced: write?.isSynced });
      }

      const tally = write ?? {};
      let hasLeft = false;
      tally.onItsWay++;
      tally.awaited++;
      process.ended.then(() => hasLeft || tally.onItsWay--);
      await process.pass("before a send");
      hasLeft = true;
      const isUnreachable = world.strikes("unreachable", name);
      if (isUnreachable) tally.onItsWay--;
      const answered = isUnreachable ? fault("unsent", "unavailable") : travel(request, write, tally, options);
      await process.pass("after a send");
      const answer = await answered;
      await process.pass("before an answer is recorded");
      tally.awaited--;
      return answer;
    },
  };
}
