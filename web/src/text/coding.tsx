import { useMemo } from "react";
import { counted } from "../../../src/common/counted.js";
import { type CommandOutput, describeEdit } from "../../../src/operator/describe/coding.js";
import { diffOf } from "../../../src/operator/describe/diff.js";
import type { FileEdit } from "../../../src/states/model/events.js";
import { Badge } from "../ui/badge.js";
import { LongText } from "./long-text.js";
import { piecesOf } from "./pieces.js";
import { Spelt, Text } from "./text.js";
import { ValueTools } from "./value-tools.js";
import "./coding.css";

/** A longer diff goes to the reader of long texts, which draws only what is in view. */
const MOST_PIECES_COLOURED = 10;

/** What a coding agent's edit would do to its file. */
export function Diff({ edit }: { readonly edit: FileEdit }) {
  const lines = useMemo(() => diffOf(edit), [edit]);
  const text = lines.join("\n");
  const isLong = piecesOf(text, MOST_PIECES_COLOURED + 1).length > MOST_PIECES_COLOURED;
  return (
    <figure className="value diff">
      <figcaption>
        <Text>{describeEdit(edit)}</Text>
      </figcaption>
      <div className="mono">
        {isLong ? (
          <LongText text={text} name="diff" />
        ) : (
          lines.map((line, index) => (
            <div key={index} className="piece" data-tone={{ "+": "good", "-": "bad" }[line.charAt(0)]}>
              <Spelt text={line} lines />
            </div>
          ))
        )}
      </div>
      {!isLong && lines.length > 0 && (
        <footer className="value-footer">
          {counted(lines.length, "line")}
          <ValueTools name="diff" value={text} />
        </footer>
      )}
    </figure>
  );
}

/** How a confined command ended. */
export function Output({ exitCode, stdout, stderr }: CommandOutput) {
  const streams = Object.entries({ stdout, stderr }).filter(([, text]) => text);
  return (
    <div className="output">
      <Badge tone={exitCode === 0 ? "good" : "warn"}>Exit code {exitCode}</Badge>
      {streams.map(([name, text]) => (
        <figure key={name} className="value">
          <figcaption>{name}</figcaption>
          <div className="mono">
            <LongText text={text} name={name} />
          </div>
        </figure>
      ))}
      {!streams.length && <p className="faint">No output</p>}
    </div>
  );
}
