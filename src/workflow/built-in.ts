import type { Catalog, Listing } from "./catalog.js";
import { clientListing } from "./client.js";
import type { BuiltInType, Workflow } from "./model.js";
import { shellListing } from "./shell.js";

const LISTINGS: Record<BuiltInType, () => Listing> = { shell: shellListing, client: clientListing };

export function isBuiltInType(type: unknown): type is BuiltInType {
  return typeof type === "string" && Object.hasOwn(LISTINGS, type);
}

/** The tools of the servers that are part of Pawl. They are known without starting anything, and need no lock. */
export function builtInCatalog({ builtIn }: Pick<Workflow, "builtIn">): Catalog {
  return new Map([...builtIn].map(([server, type]) => [server, LISTINGS[type]()]));
}
