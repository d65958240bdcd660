import { type Command, Option } from "commander";
import { printable } from "../../common/printable.js";
import type { TokenRequest, TokenSummary } from "../../operator/client.js";
import { localTime } from "../../terminal/style.js";
import { addCommand, addGroup, type CommonOptions } from "../command.js";
import { withOperator } from "../operating/with-operator.js";
import { print, printJson, printTable } from "../output.js";

export function register(program: Command): void {
  const example = "pawl token create --role agent --workflow pronto";
  const token = addGroup(program, "token", { summary: "create, list and revoke the daemon's bearer tokens", example });
  addCommand(token, "create", { summary: "make a token, and print it this once", example })
    .addOption(
      new Option("--role <role>", "an agent may use /mcp/; an operator, also /api/ and /metrics")
        .choices(["agent", "operator"])
        .makeOptionMandatory(),
    )
    .option("--workflow <name>", "limit an agent to this workflow")
    .option("--run <name>", "pin an agent to the run of this name")
    .action(create);
  addCommand(token, "list", { summary: "list the tokens by id", example: "pawl token list" }).action(list);
  addCommand(token, "revoke <id>", {
    summary: "delete a token",
    arguments: { id: "the token's id, from `pawl token list`" },
    example: "pawl token revoke t3f9a1c07be42",
  }).action(revoke);
}

function create(options: CommonOptions & TokenRequest): Promise<void> {
  const { role, workflow, run } = options;
  return withOperator({ ...options, create: true }, async (client) => {
    const { id, token } = await client.createToken({ role, workflow, run });
    if (options.json) return printJson({ id, token });
    // Stdout has the token alone, for `TOKEN=$(pawl token create …)`.
    print(token);
    console.error(`Its id is ${id}. Only a hash is kept, so this token can't be shown again.`);
  });
}

function list(options: CommonOptions): Promise<void> {
  const tell = options.json ? printJson : printTokens;
  return withOperator({ ...options, ifMissing: () => tell([]) }, async (client) => tell(await client.tokens()));
}

function printTokens(tokens: readonly TokenSummary[]): void {
  const rows = tokens.map(({ id, role, workflow, run, createdAt }) =>
    [id, role, workflow ?? "-", run ?? "-", localTime(createdAt)].map((cell) => printable(cell)),
  );
  if (rows.length) printTable(rows, ["ID", "ROLE", "WORKFLOW", "RUN", "CREATED"]);
  else print("No tokens.");
}

function revoke(id: string, options: CommonOptions): Promise<void> {
  return withOperator(options, async (client) => {
    const revoked = await client.revokeToken(id);
    if (options.json) printJson(revoked);
    else print(`Revoked ${printable(id)}.`);
  });
}
