import Database from "better-sqlite3";
import { expect, test } from "vitest";
import { callStateless, startDaemon } from "./rig.js";

const DEFINITION = {
  allow: ["up.echo"],
  states: {
    open: { tools: { close: { goto: "closed" } } },
    closed: { tools: { finish: { goto: "done" } } },
    done: { final: "success" },
  },
};

test("a run that is kept between stateless requests follows other processes, and never a forgery", async ({
  onTestFinished,
}) => {
  const daemon = await startDaemon(onTestFinished, { definition: DEFINITION });
  const call = async (run, tool, options) =>
    (await callStateless(daemon, "pawl_call", { run, tool }, options)).result._meta.pawl;
  const keptRun = async () => {
    const { run } = (await callStateless(daemon, "pawl_start", {})).result._meta.pawl;
    expect(await call(run, "echo")).toMatchObject({ outcome: "success" });
    return run;
  };
  const database = new Database(daemon.ledgerPath);
  daemon.atEnd(() => database.close());

  const stranger = await daemon.token();
  expect(await call(await keptRun(), "echo", { token: stranger.token })).toMatchObject({ code: "unknown_run" });

  const cancelled = await keptRun();
  expect((await daemon.pawl("cancel", cancelled)).code).toBe(0);
  expect(await call(cancelled, "close")).toMatchObject({ outcome: "refused", status: "cancelled" });

  const pruned = await keptRun();
  for (const tool of ["close", "finish"]) await call(pruned, tool);
  await daemon.ledger.prune({ finishedBefore: Date.now() + 1000 });
  expect(await call(pruned, "echo")).toMatchObject({ code: "unknown_run" });

  const forged = await keptRun();
  database.prepare("UPDATE heads SET signature = 'forged' WHERE run_id = ?").run(forged);
  expect(await call(forged, "close")).toMatchObject({ outcome: "failure" });

  const edited = await keptRun();
  database.prepare("UPDATE runs SET body = replace(body, 'open', 'closed') WHERE id = ?").run(edited);
  expect((await daemon.ledger.verify(edited)).verdict).toBe("broken");
  expect(await call(edited, "finish")).toMatchObject({ code: "not_offered", state: ["open"] });

  const reloaded = await keptRun();
  daemon.workflow({ ...DEFINITION, allow: [] });
  await expect.poll(() => call(reloaded, "echo")).toMatchObject({ code: "not_offered" });
});
