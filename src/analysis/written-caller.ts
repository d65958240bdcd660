import * as z from "zod";
import { type Identity, LOCAL } from "../common/identity.js";
import { bindings, text } from "../workflow/format/parts.js";

/** A caller or an approver, as a scenario or an episode gives one. */
export const writtenCaller = z.strictObject({
  id: text.optional(),
  name: text.nullable().optional(),
  groups: z.array(text).optional(),
  claims: bindings.optional(),
});

export function identityOf({
  id,
  name = null,
  groups = [],
  claims = {},
}: z.infer<typeof writtenCaller> = {}): Identity {
  return { id: id ?? name ?? LOCAL.id, name, groups, claims, person: name ?? id };
}
