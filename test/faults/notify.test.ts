import { test } from "vitest";
import { RUN, rig } from "./rig.js";

test.concurrent("a run that Pawl freezes sends notify, and one that an operator freezes does not", async (context) => {
  const { expect } = context;
  const box = rig(context);
  const tools = {
    unappliable: { use: "up.write", set: { paid: "${{ result.missing }}" } },
    pay: { use: "up.write", undo: { use: "up.write", with: { fail: true } } },
  };
  const notify = { use: "up.write", with: { reason: "${{ result.reason }}" } };
  const agent = await box.serve(box.workflow({ vars: { paid: 0 }, notify, states: { open: { tools } } }));
  const reasons = () => box.sent().flatMap((call) => call.arguments.reason ?? []);

  await agent.call("pay");
  await box.pawl("rollback", RUN, "--to", "1", "--undo");
  await expect.poll(reasons).toEqual(["frozen"]);
  await box.pawl("resume", RUN);
  await box.pawl("freeze", RUN);
  await box.pawl("resume", RUN);

  expect(await agent.call("unappliable")).toMatchObject({ outcome: "success", status: "frozen" });
  await expect.poll(reasons).toEqual(["frozen", "frozen"]);
  await agent.close();
  expect(reasons()).toHaveLength(2);
});
