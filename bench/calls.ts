// The same echo call direct, through mcp-proxy and through pawl, in alternating rounds.
import { closeSync, fsyncSync, openSync, writeSync } from "node:fs";
import { join } from "node:path";
import { setTimeout as delay } from "node:timers/promises";
import { alternating, figure, target } from "./support/report.js";
import { commands, connect, guardedWorkflow, scratch } from "./support/subjects.js";

const workflow = guardedWorkflow();

const direct = await connect(commands.direct());
const relay = await connect(commands.relay());
const syncingRelay = await connect(commands.syncingRelay());
const peer = await connect(commands.peer());
const pawl = await connect(commands.pawl(workflow, "small.db"));
const large = await connect(commands.pawl(guardedWorkflow({ tools: 500, states: 200 }), "large.db"));

console.log("VmRSS at rest, after one call");
await Promise.all([peer.call("echo"), pawl.call("echo")]);
await delay(2000);
figure("mcp-proxy", peer.rssMib(), "MiB");
target("pawl", pawl.rssMib(), "MiB", peer.rssMib());

console.log("A read, median");
const readMs = await alternating(
  { rounds: 20, each: 1000 },
  {
    direct: () => direct.call("echo"),
    relay: () => relay.call("echo"),
    peer: () => peer.call("echo"),
    pawl: () => pawl.call("echo"),
    large: () => large.call("echo"),
  },
);
figure("direct", readMs.direct * 1000, "µs");
figure("a relay that reads nothing", readMs.relay * 1000, "µs");
figure("mcp-proxy", readMs.peer * 1000, "µs");
figure("pawl, guarded and recorded", readMs.pawl * 1000, "µs");
target("pawl against mcp-proxy", readMs.pawl / readMs.peer, "×", 1.1);
target("500 tools and 200 states, against 5 and 5", readMs.large / readMs.pawl, "×", 1.2);

console.log("VmRSS after those 21,000 calls");
figure("mcp-proxy", peer.rssMib(), "MiB");
target("pawl", pawl.rssMib(), "MiB", peer.rssMib());

console.log("A write, median");
const file = openSync(join(scratch, "synced"), "w");
const page = Buffer.alloc(4096);
const sync = () => {
  writeSync(file, page, 0, page.length, 0);
  fsyncSync(file);
};
const writeMs = await alternating(
  { rounds: 20, each: 200 },
  {
    peer: () => peer.call("write"),
    pawl: () => pawl.call("write"),
    large: () => large.call("write"),
    relay: () => syncingRelay.call("write"),
    syncs: () => [sync(), sync()],
  },
);
closeSync(file);
figure("mcp-proxy", writeMs.peer * 1000, "µs");
figure("two syncs of one page, alone", writeMs.syncs * 1000, "µs");
figure("a relay that reads nothing, and makes those two syncs", writeMs.relay * 1000, "µs");
figure("pawl, guarded and recorded", writeMs.pawl * 1000, "µs");
target("pawl against that relay", writeMs.pawl / writeMs.relay, "×", 1.75);
target("500 tools and 200 states, against 5 and 5", writeMs.large / writeMs.pawl, "×", 1.2);

await Promise.all([direct, relay, syncingRelay, peer, pawl, large].map(({ client }) => client.close()));
