// node build.js FOLDER: bundles the page into FOLDER, and writes it as C++ to FOLDER/assets.cpp.
import { mkdirSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { extname, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildSync } from "esbuild";

const CONTENT_TYPES = {
  ".css": "text/css; charset=utf-8",
  ".html": "text/html; charset=utf-8",
  ".js": "text/javascript; charset=utf-8",
  ".svg": "image/svg+xml",
  ".txt": "text/plain; charset=utf-8",
};
const BUNDLED = ["preact", "uplot"];

const here = fileURLToPath(new URL(".", import.meta.url));
const folder = process.argv[2];
if (!folder) {
  console.error("usage: node build.js FOLDER");
  process.exit(2);
}

const assets = new Map();
for (const name of readdirSync(join(here, "public")).filter((each) => extname(each) in CONTENT_TYPES)) {
  assets.set(name, readFileSync(join(here, "public", name)));
}
const { outputFiles } = buildSync({
  absWorkingDir: here,
  entryPoints: { app: "src/main.tsx" },
  outdir: "assets",
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  write: false,
});
for (const file of outputFiles) assets.set(`app${extname(file.path)}`, Buffer.from(file.contents));
const notice = (name) => `${name}\n\n${readFileSync(join(here, "node_modules", name, "LICENSE"), "utf8")}`;
assets.set("licenses.txt", Buffer.from(BUNDLED.map(notice).join("\n\n")));

const literal = (bytes) => `"${Array.from(bytes, (byte) => `\\x${byte.toString(16)}`).join("")}"sv`;
const lookup = ([name, bytes]) =>
  `  if (path == "/${name}") return Asset{${literal(bytes)}, "${CONTENT_TYPES[extname(name)]}"};`;

mkdirSync(folder, { recursive: true });
for (const [name, bytes] of assets) writeFileSync(join(folder, name), bytes);
writeFileSync(
  join(folder, "assets.cpp"),
  `// Written by web/build.js.
#include <ui/assets.h>

std::optional<podstall::ui::Asset> podstall::ui::FindAsset(std::string_view path) {
  using namespace std::string_view_literals;
${[...assets].map(lookup).join("\n")}
  return std::nullopt;
}
`,
);
