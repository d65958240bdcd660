import { constants, existsSync } from "node:fs";
import { copyFile, mkdir, readFile, writeFile } from "node:fs/promises";
import { dirname, join, parse, relative, resolve } from "node:path";
import { pathToFileURL } from "node:url";
import { isNode, parseDocument, stringify } from "yaml";
import type { Json } from "../common/json.js";
import { failToWrite, refuseUnlessNew } from "./files.js";
import { gitFolderOf, sourceFoldersOf, toolchainOf } from "./project.js";

export const EXAMPLES = ["test-first", "plan-first"] as const;

/** Writes the example in the folder `source`, fitted to the project in the working folder, and its scenarios. */
export async function initExample(path: string, source: string) {
  refuseUnlessNew(path);
  const project = resolve();
  const { dir, name } = parse(path);
  const template = await readFile(join(source, "workflow.yaml"), "utf8");
  const toolchain = toolchainOf(project);
  const { scratch = [], ...vars } = toolchain ?? {};
  const testFiles = parseDocument(template).getIn(["vars", "test_files"]);
  const settings = {
    ...vars,
    git_folder: gitFolderOf(project),
    ...(typeof testFiles === "string" && { source_folders: sourceFoldersOf(project, new RegExp(testFiles)) }),
  };

  const schema = pathToFileURL(join(source, "../../workflow.schema.json"));
  let text = template.replace(/(?<=\$schema=).*/, () => schema.href);
  text = withValue(text, ["servers", "sh", "scratch"], scratch);
  for (const [variable, value] of Object.entries(settings)) text = withValue(text, ["vars", variable], value);
  const cwd = relative(resolve(dir), project);
  if (cwd) text = text.replaceAll(/type: (?:client|shell)\b/g, (type) => `${type}, cwd: ${JSON.stringify(cwd)}`);

  const scenarios = join(dir, `${name}.test.yaml`);
  const hasOwnScenarios = existsSync(scenarios);
  try {
    await mkdir(dirname(path), { recursive: true });
    await writeFile(path, text, { flag: "wx" });
    if (!hasOwnScenarios) await copyFile(join(source, "scenarios.yaml"), scenarios, constants.COPYFILE_EXCL);
  } catch (cause) {
    failToWrite(path, cause);
  }
  return { file: path, scenarios: hasOwnScenarios ? null : scenarios, testCommand: toolchain?.test_command ?? null };
}

/** Replaces one value in place, since printing the whole document again would reflow it. */
function withValue(text: string, path: string[], value: Json): string {
  const node = parseDocument(text).getIn(path, true);
  if (!isNode(node) || !node.range) throw new Error(`INVARIANT: the example has no ${path.join(".")}.`);
  const written = stringify(value, { collectionStyle: "flow", flowCollectionPadding: false, lineWidth: 0 });
  return text.slice(0, node.range[0]) + written.trimEnd() + text.slice(node.range[1]);
}
