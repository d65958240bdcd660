/** One thing that waits for a person. `step` is the event that began it, so that a later one in the run is another. */
export type Item =
  | { readonly kind: "approval"; readonly id: string }
  | { readonly kind: "doubt"; readonly run: string; readonly id: string }
  | { readonly kind: "freeze"; readonly run: string; readonly step: number }
  | { readonly kind: "handoff"; readonly run: string; readonly step: number; readonly state: string };

/** The `item` by which the API names it. */
export function nameItem(item: Item): string {
  if (item.kind === "approval") return `approval:${item.id}`;
  if (item.kind === "doubt") return `doubt:${item.run}:${item.id}`;
  if (item.kind === "freeze") return `freeze:${item.run}:${item.step}`;
  return `handoff:${item.run}:${item.step}:${item.state}`;
}

export function parseItem(name: string): Item | undefined {
  const [kind, ...parts] = name.split(":");
  if (kind === "approval") return { kind, id: parts.join(":") };
  const [run, ...rest] = parts;
  if (!run) return undefined;
  if (kind === "doubt") return { kind, run, id: rest.join(":") };
  const [digits = "", ...state] = rest;
  if (!/^\d{1,9}$/.test(digits)) return undefined;
  const step = Number(digits);
  if (kind === "freeze") return { kind, run, step };
  return kind === "handoff" ? { kind, run, step, state: state.join(":") } : undefined;
}
