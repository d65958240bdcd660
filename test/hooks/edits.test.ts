import { expect, test } from "vitest";
import { project } from "./support.js";

const OPEN = { states: { work: { allow: ["ide.edit"] } } };

test("each file of a patch is recorded with its own changes", async () => {
  const { chat, calls } = project(OPEN);
  const command = [
    ...["*** Begin Patch", "*** Add File: new.js", "+one", "*** Delete File: gone.js"],
    ...["*** Update File: old.js", "*** Move to: moved.js", "@@ top", " same", "-a", "+b", "@@", "-c", "*** End Patch"],
  ].join("\n");
  await chat("chat-1", "codex").tool("apply_patch", { command });
  expect(Object.fromEntries((await calls()).map((call) => [call.arguments.path, call.edits]))).toEqual({
    "new.js": [{ action: "write", after: "one\n" }],
    "gone.js": [{ action: "delete" }],
    "old.js": [{ action: "move", after: "moved.js" }],
    "moved.js": [
      { action: "replace", before: "same\na\n", after: "same\nb\n" },
      { action: "replace", before: "c\n", after: "" },
    ],
  });
});

test("the text of an edit is masked, cut when it is long, and left out for a protected file", async () => {
  const { chat, calls, file } = project(OPEN);
  const write = (file_path, content) => chat().tool("Write", { file_path, content });
  await write("settings.sh", "export DB_PASSWORD=Zq7Xw2Lp9Rt4\n");
  await write("long.txt", "word ".repeat(60_000));
  await write(file, "anything");
  const [secret, long, barred] = await calls();
  expect(secret.edits[0].after).toMatch(/^export DB_PASSWORD=(?!Zq7X)/);
  expect(long.cut).toEqual({ "edits.0.after": 300_002 });
  expect(barred).toMatchObject({ outcome: "refused" });
  expect(barred.edits).toBeUndefined();
});
