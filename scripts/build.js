import { chmodSync, rmSync } from "node:fs";
import { build } from "esbuild";
import { build as buildPage } from "vite";
import { buildCore, warmCodeCache } from "./build-core.js";
import { writeNotices } from "./notices.js";
import { checkBundle } from "./packages.js";

const withoutInkDevTools = {
  name: "without-ink-dev-tools",
  setup({ onLoad }) {
    onLoad({ filter: /ink[\\/]build[\\/]utils\.js$/ }, () => ({ contents: "export const isDev = () => false;" }));
    onLoad({ filter: /ink[\\/]build[\\/]devtools\.js$/ }, () => ({ contents: "" }));
  },
};

// The SDK takes zod as one object, which would bring in its messages in every language.
const zodInEnglish = {
  name: "zod-in-english",
  setup({ onLoad }) {
    onLoad({ filter: /zod[\\/]v4[\\/]locales[\\/]index\.js$/ }, () => ({
      contents: 'export { default as en } from "./en.js";',
    }));
  },
};

rmSync("dist", { recursive: true, force: true });

// With any other value in the caller's environment, Vite would bundle React's development build.
process.env.NODE_ENV = "production";
// The page and the hook go first, because scripts/ready.js takes dist/pawl.js for the sign of a whole build.
const page = await buildPage({ root: "web" });

const hook = await build({
  entryPoints: ["src/cli/quick-hook.ts"],
  outfile: "dist/quick-hook.cjs",
  bundle: true,
  format: "cjs",
  platform: "node",
  target: "node20.19",
  metafile: true,
  logLevel: "warning",
});

// Bundled CommonJS packages still call require() for Node's own modules.
const banner =
  'import { createRequire as __createRequire } from "node:module"; const require = __createRequire(import.meta.url);';

const bundling = {
  outdir: "dist",
  bundle: true,
  format: "esm",
  platform: "node",
  target: "node20.19",
  // One is a native addon, and the other starts its own loader from its own files.
  external: ["better-sqlite3", "tsx"],
  // React's production build, and none of Ink's hooks for developer tools, whatever the user's environment says.
  define: { "process.env.NODE_ENV": '"production"' },
  plugins: [withoutInkDevTools, zodInEnglish],
  banner: { js: banner },
  logLevel: "warning",
};

const { metafile } = await build({
  ...bundling,
  entryPoints: { main: "src/cli/main.ts", index: "src/index.ts", "sandbox-helper": "src/tools/shell/helper.ts" },
  // Each command loads only the chunks that it needs.
  splitting: true,
  metafile: true,
});

// A user's bundler can't follow the chunks into core.cjs, so the export condition "module" gives it this copy.
await build({ ...bundling, entryPoints: { "for-bundlers": "src/index.ts" }, minifyWhitespace: true, lineLimit: 120 });

const bundles = { ...hook.metafile.outputs, ...metafile.outputs };
checkBundle(bundles);
writeNotices("dist/THIRD-PARTY-NOTICES.txt", [
  ...Object.values(bundles).flatMap(({ inputs }) => Object.keys(inputs)),
  ...page.output.flatMap(({ moduleIds }) => moduleIds ?? []),
]);

await buildCore(metafile.outputs, banner);

// These two are not bundled: each finds what it imports in dist/, under the name that it has in src/cli/.
await build({
  entryPoints: { pawl: "src/cli/start.ts", "core-script": "src/cli/core-script.ts" },
  outdir: "dist",
  target: "node20.19",
  logLevel: "warning",
});
chmodSync("dist/pawl.js", 0o755);

warmCodeCache();
