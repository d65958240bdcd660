import { PawlError } from "../../../common/errors.js";
import { mergeMarks } from "../../../states/index.js";
import type { Claim, Workflow } from "../../../workflow/index.js";
import type { Catalogs } from "../explore/catalogs.js";
import type { Step } from "../explore/nodes.js";
import { ConcreteRun } from "./concrete-run.js";
import { Concretizer } from "./concretizer.js";
import { endSpareMinions } from "./minions.js";
import { solve } from "./solve.js";

const SUPPOSED = {
  read: "only reads, which only its server says",
  write: "writes, which only its server says",
  gone: "is not on its server",
};

/** Plays a suspect run with concrete values on the real gate. Gives its story, if it does break the claim there. */
export function confirm(
  { workflow, claim, catalogs }: { workflow: Workflow; claim: Claim; catalogs: Catalogs },
  steps: readonly Step[],
  deadline: number,
): string[] | undefined {
  const concrete = new ConcreteRun(workflow, claim);
  const concretizer = new Concretizer(concrete, solve(steps, deadline));
  try {
    for (const step of steps) {
      applyCircumstances(concrete, catalogs, step);
      concretizer.take(step);
      endSpareMinions(concrete, step.atWork);
      if (concrete.isBroken) return concrete.story;
    }
  } catch (error) {
    // With these values the run went another way, and an operator's input does not fit it.
    if (!(error instanceof PawlError)) throw error;
  }
  return undefined;
}

function applyCircumstances(concrete: ConcreteRun, catalogs: Catalogs, { circumstances, supplied }: Step): void {
  const { tools, withoutTools, marks } = circumstances;
  const { story } = concrete;
  concrete.usedUp = [...new Set(supplied.usedUp)];
  for (const rule of concrete.usedUp) story.push(`For the moment, other runs have used up the quota "${rule}".`);
  concrete.surroundings = { catalog: catalogs.under(tools), canSend: !withoutTools };
  concrete.marksElsewhere = mergeMarks(concrete.marksElsewhere, marks);
  if (marks) story.push(`A call in another run of the conversation sets the mark ${marks.join(" and ")}.`);
  for (const [use, said] of Object.entries(tools)) {
    const line = `Suppose that ${use} ${SUPPOSED[said]}.`;
    if (!story.includes(line)) story.push(line);
  }
  if (withoutTools)
    story.push("A process without the tools takes the next input, so the calls that are due must wait.");
}
