import { inProject, sandbox } from "./sandbox.js";

/** A workflow file of one state, whose server `up` is scripted-upstream.js with these tools. */
export function scripted(tools, state, more = {}) {
  const box = sandbox();
  const args = [inProject("test/support/scripted-upstream.js"), box.write("tools.json", JSON.stringify(tools))];
  const servers = { up: { command: process.execPath, args } };
  const file = box.workflow({ servers, limits: { refusals_in_a_row: 1000 }, states: { a: state }, ...more });
  return { ...box, file };
}
