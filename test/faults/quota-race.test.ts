import { setTimeout as delay } from "node:timers/promises";
import { expect, test } from "vitest";
import { callStateless, kill, startDaemon } from "../daemon/rig.js";
import { hasPostgres, startPostgres } from "../support/postgres.js";

/** `npm run test:kills` is the long mode. */
const ROUNDS = import.meta.env.MODE === "long" ? 40 : 1;
const CALLERS = 50;
const MAX_CENTS = 2000;

const definition = {
  states: { open: { allow: ["up.write"] } },
  rules: [{ name: "refunds", quota: { per: "${{ args.round }}", amount: "${{ args.amount }}", max: MAX_CENTS / 100 } }],
};
const centsOf = (calls) => calls.reduce((sum, call) => sum + Math.round(call.arguments.amount * 100), 0);

test.skipIf(!hasPostgres)(
  `${CALLERS} callers who race for one quota over two replicas never pass it, though a replica is killed`,
  { timeout: 60_000 + ROUNDS * 30_000 },
  async ({ onTestFinished }) => {
    const postgres = await startPostgres();
    onTestFinished(() => postgres.remove());
    const env = { PAWL_LEDGER: await postgres.createDatabase() };
    const daemon = await startDaemon(onTestFinished, { env, definition });
    const replicas = [daemon, await daemon.start("--port", "0")];
    const tokens = await Promise.all(Array.from({ length: CALLERS }, async () => (await daemon.token()).token));
    /** Undefined when the replica is dead. */
    const ask = (options, ...args) =>
      callStateless(daemon, ...args, options).then(
        ({ result }) => result._meta.pawl,
        () => undefined,
      );
    const sentIn = (round) => daemon.sent().filter((call) => call.arguments.round === round);

    let cutOff = 0;
    for (let round = 0; round < ROUNDS; round++) {
      const victim = round % 2;
      let answersBeforeKill = 1 + Math.floor(Math.random() * 15);
      let killed = null;

      /** Spends until it is refused. When its replica dies, it goes on at the other, in a new run. */
      const race = async (token, caller) => {
        let options = { token, url: replicas[caller % 2].url };
        for (let [count, run] = [0, undefined]; ; count++) {
          run ??= (await ask(options, "pawl_start", {}))?.run;
          const args = { round, ref: `${caller}-${count}`, amount: (1 + (caller % 5)) / 10 };
          const reply = run && (await ask(options, "pawl_call", { run, tool: "write", arguments: args }));
          if (reply?.code === "quota_exceeded") return;
          if (reply) {
            expect(reply).toMatchObject({ outcome: "success" });
            if (--answersBeforeKill === 0) killed = delay(Math.random() * 10).then(() => kill(replicas[victim]));
          } else {
            expect(options.url).toBe(replicas[victim].url);
            cutOff++;
            [options, run] = [{ token, url: replicas[1 - victim].url }, undefined];
          }
        }
      };
      await Promise.all(tokens.map(race));
      await killed;
      expect(centsOf(sentIn(round))).toBeLessThanOrEqual(MAX_CENTS);
      if (round < ROUNDS - 1) replicas[victim] = await daemon.start("--port", "0");
    }

    // A write that a kill cut off is in doubt, and stays spent. So each round's intents add up to the quota exactly.
    const intents = (await daemon.ledger.feedAfter(0, 1e6)).flatMap(({ type, data }) =>
      type === "intent" ? data : [],
    );
    for (let round = 0; round < ROUNDS; round++) {
      expect(centsOf(intents.filter((intent) => intent.arguments.round === round))).toBe(MAX_CENTS);
      expect(centsOf(sentIn(round))).toBeLessThanOrEqual(MAX_CENTS);
    }
    expect((await daemon.json("quotas")).map(({ left }) => left)).toEqual(Array(ROUNDS).fill(0));
    expect(cutOff).toBeGreaterThan(0);
    console.info(
      `Kills: ${ROUNDS}, which cut off ${cutOff} requests; ${intents.length} intents, ${daemon.sent().length} writes`,
    );
  },
);
