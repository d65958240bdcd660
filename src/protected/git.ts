import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, dirname, join, resolve } from "node:path";
import { selfAndParents } from "../common/paths.js";
import { namesIn, textOf } from "./read.js";

/** What tells git to run a program, in the repositories around `cwd`. The rest of `.git` is left open for commits. */
export function gitSettings(cwd: string): string[] {
  const userFile = join(homedir(), ".gitconfig");
  const userFolder = resolve(process.env.XDG_CONFIG_HOME || join(homedir(), ".config"), "git");
  const userConfigs = [userFile, join(userFolder, "config")];
  const trees = selfAndParents(cwd).filter((folder) => folder === cwd || existsSync(join(folder, ".git")));
  return [userFile, userFolder, ...trees.flatMap((tree) => settingsOf(tree, userConfigs))];
}

function settingsOf(tree: string, userConfigs: readonly string[]): string[] {
  const dotGit = join(tree, ".git");
  // In a linked work tree or a submodule, `.git` is a file that names the real folder.
  const named = /^gitdir: (.+)$/m.exec(textOf(dotGit))?.[1];
  const own = named ? resolve(tree, named) : dotGit;
  if (!existsSync(join(own, "HEAD"))) return [dotGit];

  const common = resolve(own, textOf(join(own, "commondir")).trim());
  const config = join(common, "config");
  const gitFolders = [common, ...namesIn(join(common, "worktrees")).map((name) => join(common, "worktrees", name))];
  // `commondir` sends git elsewhere for its hooks and config.
  const redirects = ["commondir", ...(/worktreeConfig/i.test(textOf(config)) ? ["config.worktree"] : [])];
  return [
    ...(named ? [dotGit] : []),
    config,
    join(common, "hooks"),
    // Submodules keep their hooks and config there.
    join(common, "modules"),
    ...gitFolders.flatMap((folder) => redirects.map((name) => join(folder, name))),
    ...[config, ...userConfigs].flatMap((file) => pathsNamedIn(file, tree)),
  ];
}

/** The folder of hooks that a config names, and the files that it includes. */
function pathsNamedIn(config: string, tree: string): string[] {
  return [...textOf(config).matchAll(/^[ \t]*(hooksPath|path)[ \t]*=[ \t]*"?([^"#;\r\n]+)/gim)].map(
    ([, key, value]) => {
      const written = (value ?? "").trim().replace(/^~(?=\/)/, homedir);
      if (key?.toLowerCase() === "path") return resolve(dirname(config), written);
      const hooks = resolve(tree, written);
      // Husky points git at `.husky/_`, whose scripts run those one folder up.
      return basename(hooks) === "_" ? dirname(hooks) : hooks;
    },
  );
}
