import { defineConfig } from "vitest/config";
import { BaseSequencer, type TestSpecification } from "vitest/node";

/** A fresh clone has no timings, so the longest test would start late, its file being short, and then run alone. */
class SimulationFirst extends BaseSequencer {
  override async sort(files: TestSpecification[]) {
    const isLongest = ({ moduleId }: TestSpecification) => Number(moduleId.endsWith("simulation.test.ts"));
    return (await super.sort(files)).toSorted((a, b) => isLongest(b) - isLongest(a));
  }
}

const ALL = ["test/**/*.test.ts", "src/**/*.test.ts"];
/** `npm run test:slow` runs these, so that `npm test` stays under five minutes on two cores. */
const SLOW = [
  "test/{cockpit,hooks,shell,tui}/*.test.ts",
  "test/clients/others.test.ts",
  "test/daemon/{life,replicas}.test.ts",
  "test/faults/{kills,quota-race,simulation}.test.ts",
  "test/ledger/postgres*.test.ts",
  "test/prove/{differential,mistakes}.test.ts",
  "test/tools/{oauth,real-servers}.test.ts",
];

export default defineConfig(({ mode }) => ({
  test: {
    include: mode === "slow" ? SLOW : ALL,
    exclude: mode === "quick" ? SLOW : [],
    // Most tests wait on child processes, so a slow machine needs room and a second worker pays.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    maxWorkers: 3,
    sequence: { sequencer: SimulationFirst },
    // Loading the source anew for each file would take a fifth of the time.
    isolate: false,
    setupFiles: "test/support/restore.ts",
    // Node reads that file at each start, which can triple its time, and these tests reach no other host.
    env: { NODE_EXTRA_CA_CERTS: "" },
    expect: { poll: { timeout: 20_000 } },
  },
}));
