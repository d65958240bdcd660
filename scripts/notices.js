// The licences of the libraries in the bundles, which ask to be passed on with every copy.
import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";

const PACKAGE_FOLDER = /^\0?(.*node_modules[\\/](?:@[^\\/]+[\\/])?[^\\/]+)/;
const LEGAL_FILE = /^(licen[cs]e|copying|notice|third.?party)/i;
const README_SECTION = /^#+ licen[cs]e\b.*/ims;
const RULE = "=".repeat(80);

/** Writes the notice of each package that one of the `bundled` files belongs to. */
export function writeNotices(path, bundled) {
  const folders = new Set(bundled.flatMap((file) => PACKAGE_FOLDER.exec(file)?.[1] ?? []));
  const notices = new Set([...folders].map(noticeOf).sort());
  writeFileSync(path, ["The files in this folder contain code of these libraries.\n", ...notices].join(`\n${RULE}\n`));
}

function noticeOf(folder) {
  const read = (file) => readFileSync(join(folder, file), "utf8").trim();
  const { name, version, license, author, repository } = JSON.parse(read("package.json"));
  const textsOf = (pattern) =>
    readdirSync(folder)
      .filter((file) => pattern.test(file))
      .map(read);
  const files = textsOf(LEGAL_FILE);
  const texts = files.length > 0 ? files : textsOf(/^readme/i).flatMap((text) => README_SECTION.exec(text) ?? []);
  if (!license && texts.length === 0) throw new Error(`${name} is bundled, and states no licence.`);
  const about = Object.entries({
    Licence: license,
    Author: author?.name ?? author,
    Source: repository?.url ?? repository,
  });
  const heading = [`${name} ${version}`, ...about.flatMap(([label, value]) => (value ? `${label}: ${value}` : []))];
  return `${[heading.join("\n"), ...texts].join("\n\n")}\n`;
}
