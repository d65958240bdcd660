import type { Json, JsonObject } from "../common/json.js";

export type Leaf = null | boolean | number | string;

export interface Visitor<Context> {
  key(key: string): string;
  leaf(leaf: Leaf, context: Context): Leaf;
  /** The context of an object's member. */
  enter(context: Context, parent: JsonObject, key: string, mappedKey: string): Context;
  /** The context of a list's item. Without this, it is the list's. */
  enterItem?(context: Context, list: Json[], index: number): Context;
  /** Maps an inner list or object in one go, or returns undefined to have it walked. */
  whole?(container: Json[] | JsonObject, context: Context): Json | undefined;
}

interface Frame<Context> {
  readonly source: Json[] | JsonObject;
  readonly context: Context;
  readonly keys: string[] | undefined;
  values: Json[];
  index: number;
  changed: boolean;
}

/** Maps keys and leaves, copying only what changes. It keeps its own stack, so no depth overflows the real one. */
export function mapJson<Context>(root: Json, context: Context, visitor: Visitor<Context>): Json {
  if (isLeaf(root)) return visitor.leaf(root, context);
  const parents: Frame<Context>[] = [];
  let frame = open(root, context);
  for (;;) {
    if (frame.index === frame.values.length) {
      const value = close(frame);
      const parent = parents.pop();
      if (!parent) return value;
      frame = parent;
      settle(frame, value);
      continue;
    }
    const child = frame.values[frame.index];
    // JSON has no such member, and half of those in a run or an event are of this kind.
    if (child === undefined) {
      frame.index++;
      continue;
    }
    const childContext = enterChild(frame, visitor);
    if (isLeaf(child)) {
      settle(frame, visitor.leaf(child, childContext));
      continue;
    }
    const whole = visitor.whole?.(child, childContext);
    if (whole) settle(frame, whole);
    else {
      parents.push(frame);
      frame = open(child, childContext);
    }
  }
}

function isLeaf(value: Json): value is Leaf {
  return typeof value !== "object" || value === null;
}

function open<Context>(source: Json[] | JsonObject, context: Context): Frame<Context> {
  return Array.isArray(source)
    ? { source, context, keys: undefined, values: source, index: 0, changed: false }
    : { source, context, keys: Object.keys(source), values: Object.values(source), index: 0, changed: false };
}

function enterChild<Context>(frame: Frame<Context>, visitor: Visitor<Context>): Context {
  if (!frame.keys) return visitor.enterItem?.(frame.context, frame.source as Json[], frame.index) ?? frame.context;
  const key = frame.keys[frame.index] as string;
  const mapped = visitor.key(key);
  if (mapped !== key) {
    frame.keys[frame.index] = mapped;
    frame.changed = true;
  }
  return visitor.enter(frame.context, frame.source as JsonObject, key, mapped);
}

function settle<Context>(frame: Frame<Context>, value: Json): void {
  if (!Object.is(value, frame.values[frame.index])) {
    if (frame.values === frame.source) frame.values = [...frame.values];
    frame.values[frame.index] = value;
    frame.changed = true;
  }
  frame.index++;
}

function close<Context>({ source, keys, values, changed }: Frame<Context>): Json {
  if (!changed) return source;
  // Unlike assignment, fromEntries keeps a key named __proto__ as data.
  return keys ? Object.fromEntries(keys.map((key, index) => [key, values[index] as Json])) : values;
}
