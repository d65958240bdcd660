import { useMemo, useState } from "react";
import { counted, formatCount } from "../../../src/common/counted.js";
import { isJsonObject, type Json } from "../../../src/common/json.js";
import { isLong, LongText, Remainder } from "./long-text.js";
import { ValueTools } from "./value-tools.js";

const FIELDS_AT_ONCE = 50;
const ONE_LINE_CHARACTERS = 40;

interface Props {
  readonly value: Json;
  /** What it is, such as "Arguments". It names the buttons, and the file of a download. */
  readonly name?: string;
  /** Said in place of an object with no fields. */
  readonly none?: string;
}

/** Any JSON value. Each field of an object has its own row, so that a long one can't push the next out of sight. */
export function Value({ value, name = "value", none = "None" }: Props) {
  const [shown, setShown] = useState(FIELDS_AT_ONCE);
  const fields = useMemo(() => (isJsonObject(value) ? Object.entries(value) : undefined), [value]);
  const isWholeLong = useMemo(() => (fields?.length ?? 0) > 1 && isLong(JSON.stringify(value)), [fields, value]);
  if (fields?.length === 0) return <p className="faint">{none}</p>;
  if (!fields) {
    return (
      <div className="value whole mono">
        <Literal value={value} name={name} />
      </div>
    );
  }
  return (
    <div className="value mono">
      <dl>
        {fields.slice(0, shown).map(([field, inner]) => (
          <div key={field}>
            <dt>
              <LongText text={field} name="name" />
            </dt>
            <dd>
              <Literal value={inner} name={field} />
            </dd>
          </div>
        ))}
      </dl>
      {shown < fields.length && (
        <Remainder action="Show more" onClick={() => setShown(shown * 2)}>
          {`Showing ${formatCount(shown)} of ${counted(fields.length, "field")}.`}
        </Remainder>
      )}
      {isWholeLong && (
        <footer className="value-footer">
          {`All ${counted(fields.length, "field")}`}
          <ValueTools name={name} value={value} />
        </footer>
      )}
    </div>
  );
}

/** A string keeps its line breaks. Its quotes tell "10" from 10, and show where it ends. */
function Literal({ value, name }: { readonly value: Json; readonly name: string }) {
  const text = useMemo(() => (typeof value === "string" ? value : spell(value)), [value]);
  return (
    <div data-type={value === null ? "null" : typeof value}>
      <LongText text={text} name={name} value={value} />
    </div>
  );
}

function spell(value: Json): string {
  const isFlatList = Array.isArray(value) && value.every((item) => typeof item !== "object");
  if (isFlatList) return `[${value.map((item) => JSON.stringify(item)).join(", ")}]`;
  const compact = JSON.stringify(value);
  return compact.length <= ONE_LINE_CHARACTERS ? compact : JSON.stringify(value, null, 2);
}
