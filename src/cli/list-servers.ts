import type { ExtensibleRedactor } from "../redact/index.js";
import { fetchCatalog } from "../setup/fetch-catalog.js";
import { mayUseOAuth, type ToolboxOptions } from "../tools/index.js";
import { builtInCatalog } from "../workflow/built-in.js";
import type { Catalog, Workflow } from "../workflow/index.js";

interface ListOptions extends Pick<ToolboxOptions, "elicitationModes"> {
  readonly redactor: ExtensibleRedactor;
  readonly ledger: string | undefined;
  readonly localTools?: ToolboxOptions["localTools"];
}

/** What a workflow's servers offer now. The ledger is opened only for a server that may have a login in it. */
export async function listServers(workflow: Workflow, options: ListOptions): Promise<Catalog> {
  return new Map([...builtInCatalog(workflow), ...(await listUpstreams(workflow, options))]);
}

async function listUpstreams(workflow: Workflow, options: ListOptions): Promise<Catalog> {
  const { redactor, ledger, localTools = {}, elicitationModes } = options;
  const sources = { servers: workflow.servers, localTools, elicitationModes };
  if (!Object.values(workflow.servers).some(mayUseOAuth)) return fetchCatalog(sources, redactor);
  const { withAccounts } = await import("../app/accounts.js");
  return withAccounts(ledger, workflow, redactor.addCredential, (accounts) =>
    fetchCatalog({ ...sources, accounts }, redactor),
  );
}
