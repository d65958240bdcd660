import { expect, test } from "vitest";
import { sandbox } from "../support/sandbox.js";
import { serve } from "./desk.js";

const SHOP = {
  name: "shop",
  rules: [{ name: "small", calls: "up.write", require: [{ that: "args.amount <= 50", else: "Too much." }] }],
  states: { open: { allow: ["up.echo"], tools: { refund: { use: "up.write" } } } },
};

test("search finds calls by their words and by every filter, in pages, and never by a secret", async () => {
  const { agent, operator, request, pawl, json } = await serve(SHOP);
  const { run, step } = await agent.call("refund", { order: 77, amount: 5 });
  await agent.call("refund", { order: 78, amount: 500 });
  await agent.call("echo", { order: 79, note: "Café \u001b[2J", password: "hunter2-hunter2" });

  for (const [query, orders] of [
    [{}, [79, 78, 77]],
    [{ text: "order 77" }, [77]],
    [{ text: "CAFE\u0301" }, [79]],
    [{ text: "too much" }, [78]],
    [{ text: "hunter2" }, []],
    [{ text: "durationMs" }, []],
    [{ tool: "refund" }, [78, 77]],
    [{ tool: "up.write", outcome: "success" }, [77]],
    [{ tool: "ref" }, []],
    [{ rule: "small" }, [78]],
    [{ caller: "local", workflow: "shop", since: "1h" }, [79, 78, 77]],
    [{ caller: "ada" }, []],
    [{ workflow: "other" }, []],
    [{ until: "1h" }, []],
    [{ since: "2020-01-01", until: "2999-01-01 10:00" }, [79, 78, 77]],
    [{ since: "2999-01-01T00:00+02:00" }, []],
  ]) {
    const { calls } = await operator.search(query);
    expect(
      calls.map((call) => call.arguments.order),
      JSON.stringify(query),
    ).toEqual(orders);
  }
  for (const query of ["since=yesterday", "until=2025-02-30", "since=7", "outcome=ok", "text=+", "limit=0", "q=a"]) {
    expect((await request(`search?${query}`)).status, query).toBe(400);
  }

  const { next } = await operator.search({ limit: 2 });
  expect(await json("search", "order", "--limit", "2", "--before", String(next))).toEqual({
    calls: [
      {
        ...{ run, step, time: expect.any(String), tool: "refund", use: "up.write" },
        ...{ runName: "job", workflow: "shop", message: null },
        ...{ arguments: { order: 77, amount: 5 }, outcome: "success", code: null, rule: null, caller: { id: "local" } },
      },
    ],
  });
  const { stdout } = await pawl("search", "--limit", "2");
  expect(stdout).toMatch(/local +refund +refused \(requirement_failed\) +small +{"order":78/);
  expect(stdout).toContain(`--before ${next}`);
  expect(stdout).not.toContain("\u001b");
});

test("a ledger that does not exist has no calls", async () => {
  expect(await sandbox().json("search", "anything")).toEqual({ calls: [] });
});
