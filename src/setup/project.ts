import { execFileSync } from "node:child_process";
import { existsSync, readdirSync, statSync } from "node:fs";
import { join, relative } from "node:path";

/** What a coding workflow must know of a project. Paths are relative to it. */
export interface Toolchain {
  readonly test_command: string;
  readonly install_command: string[];
  /** The hosts that an install may reach. Empty where the package manager does not say which it uses. */
  readonly registries: string[];
  /** What an install writes to. */
  readonly install_folders: string[];
  /** Where the tests keep their caches. */
  readonly scratch: string[];
}

const SOURCE_FOLDERS = ["src", "lib", "app", "pkg", "cmd", "internal"];

/** The first toolchain that the project has a sign of. */
export function toolchainOf(project: string): Toolchain | undefined {
  const has = (...names: string[]) => names.some((name) => existsSync(join(project, name)));
  if (has("package.json")) {
    if (has("pnpm-lock.yaml")) return nodeToolchain(project, ["pnpm", "install"], ["~/.local/share/pnpm/store"]);
    return nodeToolchain(project, has("yarn.lock") ? ["yarn", "add"] : ["npm", "install"]);
  }
  if (has("go.mod")) {
    return {
      test_command: "go test ./...",
      install_command: ["go", "get"],
      registries: hostsIn(outputOf(project, "go", "env", "GOPROXY")),
      install_folders: [".", "~/go/pkg"],
      scratch: [],
    };
  }
  if (has("Cargo.toml")) {
    return {
      test_command: "cargo test --offline",
      install_command: ["sh", "-c", '{ [ $# = 0 ] || cargo add "$@"; } && cargo fetch', "install"],
      registries: [],
      install_folders: [".", "~/.cargo/registry"],
      scratch: ["target"],
    };
  }
  if (!has("pyproject.toml", "setup.py", "requirements.txt", "pytest.ini")) return undefined;
  const python = has(".venv") ? ".venv/bin/python" : "python3";
  return {
    test_command: `${python} -m pytest -p no:cacheprovider`,
    install_command: has("uv.lock") ? ["uv", "add"] : [python, "-m", "pip", "install"],
    registries: hostsIn(outputOf(project, python, "-m", "pip", "config", "get", "global.index-url")),
    install_folders: ["."],
    scratch: [],
  };
}

function nodeToolchain(project: string, [manager, add]: [string, string], stores: string[] = []): Toolchain {
  // Commands can't read ~/.npmrc, so the registry is passed on, without its credentials.
  const urls = urlsIn(outputOf(project, "npm", "config", "get", "registry"));
  const registry = urls.map(({ origin, pathname }) => `--registry=${origin}${pathname}`);
  return {
    test_command: `${manager} test`,
    install_command: [manager, add, "--ignore-scripts", ...registry],
    registries: urls.map(({ host }) => host),
    install_folders: [".", ...stores],
    scratch: [".vite-temp", ".vite", ".cache"].map((name) => `node_modules/${name}`),
  };
}

/** Where a commit writes. In a linked work tree or a package of a larger repository, that is outside the project. */
export function gitFolderOf(project: string): string {
  const found = outputOf(project, "git", "rev-parse", "--path-format=absolute", "--git-common-dir");
  return found ? relative(project, found) : ".git";
}

/** The usual folders of code, but for those that also hold tests. */
export function sourceFoldersOf(project: string, testFiles: RegExp): string[] {
  const found = SOURCE_FOLDERS.filter((name) =>
    statSync(join(project, name), { throwIfNoEntry: false })?.isDirectory(),
  );
  const filesIn = (name: string) => readdirSync(join(project, name), { recursive: true, encoding: "utf8" });
  return found.filter((name) => !filesIn(name).some((path) => testFiles.test(path)));
}

function urlsIn(setting = ""): URL[] {
  return setting.split(/[,|\s]+/).flatMap((part) => (URL.canParse(part) ? new URL(part) : []));
}

function hostsIn(setting: string | undefined): string[] {
  return urlsIn(setting).map(({ host }) => host);
}

function outputOf(cwd: string, command: string, ...args: string[]): string | undefined {
  try {
    return execFileSync(command, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim();
  } catch {
    return undefined;
  }
}
