import { quoteForShell } from "../../../src/common/shell-words.js";
import type { WithheldDefinition, WorkflowOverview } from "../api/client.js";
import { Name, Spelt } from "../text/text.js";
import { Value } from "../text/value.js";
import { Badge } from "../ui/badge.js";
import { Section } from "./parts.js";

const CHANGES: Record<WithheldDefinition["change"], string> = {
  changed: "Changed",
  added: "Not in the lock",
  removed: "Gone from its server",
  unused: "No longer used",
};
const KINDS: Record<WithheldDefinition["kind"], string> = { tools: "", prompts: "prompt", instructions: "" };

export function Lock({ overview: { hosted, path, withheld } }: { readonly overview: WorkflowOverview }) {
  const command = (flags = "") => (
    <code>
      <Spelt text={`pawl lock ${path === null ? "WORKFLOW" : quoteForShell(path)}${flags}`} />
    </code>
  );
  if (!withheld?.length) {
    return (
      <Section title="Lock">
        <p className="note">
          {withheld && "Nothing is withheld, as of the last time that the servers' tools were compared with the lock."}
          {!withheld && hosted && (
            <>There is no lock. To have a tool withheld when its server changes it, run {command()}.</>
          )}
          {!hosted && (
            <>
              Only the process that serves a workflow knows what its lock withholds. To find out, run{" "}
              {command(" --check")}.
            </>
          )}
        </p>
      </Section>
    );
  }
  return (
    <Section title="Withheld by the lock" aside={<Badge tone="warn">{withheld.length}</Badge>}>
      <p className="note">
        These differ from the lock, so agents are not offered them, and no call to them is sent. The new text is the
        server's own, and nobody has reviewed it. To accept all of it, run {command()} and commit the lock. The daemon
        takes it up by itself.
      </p>
      <ul className="withheld">
        {withheld.map((one) => (
          <Withheld key={`${one.server} ${one.kind} ${one.name}`} definition={one} />
        ))}
      </ul>
    </Section>
  );
}

function Withheld({ definition: { server, kind, name, change, fields } }: { readonly definition: WithheldDefinition }) {
  const side = (which: "locked" | "live") =>
    Object.fromEntries(fields.flatMap(({ path, [which]: value }) => (value === undefined ? [] : [[path, value]])));
  return (
    <li>
      <div className="row">
        <h3>
          <Name>{`${server}.${name}`}</Name>
        </h3>
        <span className="faint">{KINDS[kind]}</span>
        <Badge tone="warn">{CHANGES[change]}</Badge>
      </div>
      {change === "changed" && (
        <div>
          <h4>In the lock</h4>
          <Value value={side("locked")} name="locked definition" none="It did not have these fields." />
        </div>
      )}
      {change !== "removed" && (
        <div>
          <h4>Now</h4>
          <Value value={side("live")} name="new definition" none="It no longer has these fields." />
        </div>
      )}
    </li>
  );
}
