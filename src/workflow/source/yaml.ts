import { LineCounter, parseDocument } from "yaml";
import type { Json } from "../../common/json.js";
import type { Diagnostic, Finding, Path } from "../findings.js";
import { Converter, type Mistake } from "./convert.js";
import { offsetOf } from "./locate.js";
import { readText } from "./read-text.js";
import { type Paint, renderDiagnostics } from "./render.js";
import { syntaxMistakes } from "./syntax.js";

/** A YAML or JSON file that remembers where each part is. */
export interface YamlFile {
  /** Undefined when the text is too broken to have one. Parts that come from one anchor are the same object. */
  readonly value: Json | undefined;
  /** The mistakes in the text itself: syntax, tags and repeated keys. */
  readonly diagnostics: readonly Diagnostic[];
  /** Places findings about `value`, in the order of the file. */
  locate(findings: readonly Finding[]): Diagnostic[];
  render(diagnostics: readonly Diagnostic[], paint?: Paint): string;
}

interface YamlOptions {
  /** Where a scalar is a text however it looks, so that `1.10` is not read as `1.1`. */
  readonly isText?: (path: Path) => boolean;
}

/** Throws a `PawlError` when the file can't be read. Mistakes in it are returned. */
export async function readYamlFile(path: string, { isText = () => false }: YamlOptions = {}): Promise<YamlFile> {
  const text = (await readText(path)).replaceAll(/\r\n?/g, "\n");
  const lines = text.split("\n");
  const lineCounter = new LineCounter();
  // The library's own check for repeated keys takes quadratic time, and its merges have no bound.
  const document = parseDocument(text, { lineCounter, schema: "core", uniqueKeys: false, prettyErrors: false });
  const converter = new Converter(text, isText);
  const isTooDeep = document.errors.some(({ code }) => code === "RESOURCE_EXHAUSTION");
  const value = isTooDeep ? null : converter.convert(document.contents, []);

  const place = ({ code, message, hint, offset }: Mistake, severity: Diagnostic["severity"] = "error"): Diagnostic => {
    const { line, col } = lineCounter.linePos(offset);
    return { severity, code, message, line: Math.max(line, 1), column: Math.max(col, 1), hint: hint ?? null };
  };
  const noted = converter.mistakes.map((mistake) => place(mistake));
  const lineAt = (offset: number) => lines[lineCounter.linePos(offset).line - 1] ?? "";
  const syntax = syntaxMistakes(document.errors, lineAt).map((mistake) => place(mistake));
  const isBroken = syntax.length > 0 || noted.some(({ code }) => code !== "yaml_tag" && code !== "duplicate_key");
  const tree = { text, root: document.contents, targets: converter.targets };
  const isMisread = ({ at }: Finding) => converter.misread.some((path) => path.every((key, i) => key === at[i]));

  return {
    value: isBroken ? undefined : value,
    diagnostics: inOrder(isBroken ? firstOfEachLine(noted, syntax) : noted),
    locate: (findings) =>
      inOrder(
        findings
          .filter((finding) => !isMisread(finding))
          .map((finding) => place({ ...finding, offset: offsetOf(finding, tree) }, finding.severity)),
      ),
    render: (diagnostics, paint) => renderDiagnostics(diagnostics, { name: path, lines }, paint),
  };
}

/** Sorted by place, and without the repeats that come of a mistake inside an anchor. */
export function inOrder(diagnostics: readonly Diagnostic[]): Diagnostic[] {
  const distinct = new Map(diagnostics.map((one) => [`${one.line}:${one.column}:${one.message}`, one]));
  return [...distinct.values()].sort((a, b) => a.line - b.line || a.column - b.column);
}

/** One slip sets off several errors. A tag explains its line best, and then the parser's first complaint. */
function firstOfEachLine(noted: readonly Diagnostic[], syntax: readonly Diagnostic[]): Diagnostic[] {
  const ranked = [...noted.filter(({ code }) => code === "yaml_tag"), ...syntax, ...noted];
  return [...new Map(ranked.reverse().map((diagnostic) => [diagnostic.line, diagnostic])).values()];
}
