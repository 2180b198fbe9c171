// Builds ../assets from src. With --check it writes nothing, and fails if they are out of date.
import { Buffer } from "node:buffer";
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import process from "node:process";
import { build } from "esbuild";

const assets = "../assets";

/**
 * Fails when a new version of a library no longer has what is to be replaced.
 * @param {string} source
 * @param {RegExp} pattern
 * @param {string} replacement
 * @returns {string}
 */
function mustReplace(source, pattern, replacement) {
  if (source.search(pattern) < 0) {
    throw new Error(`xterm.js no longer has ${pattern}: see whether it still needs adapting to the content policy`);
  }
  return source.replace(pattern, replacement);
}

/**
 * The content policy allows no inline style, and xterm.js has no setting for a
 * nonce. So its style elements get the page's, and its attribute goes through CSSOM.
 * @type {import("esbuild").Plugin}
 */
const xtermUnderPolicy = {
  name: "xterm-under-policy",
  setup(builder) {
    builder.onLoad({ filter: /[\\/]xterm\.mjs$/ }, ({ path }) => {
      const nonce = 'document.querySelector("meta[name=style-nonce]").content';
      const elements = mustReplace(readFileSync(path, "utf8"), /[\w.]+\.createElement\("style"\)/g, `Object.assign($&,{nonce:${nonce}})`);
      return { contents: mustReplace(elements, /\.setAttribute\("style",/g, ".style.cssText=(") };
    });
  },
};

/**
 * @param {string[]} inputs the files that went into the bundle
 * @returns {string}
 */
function licences(inputs) {
  const folders = new Set(inputs.flatMap((path) => /^node_modules\/(@[^/]+\/)?[^/]+/.exec(path)?.[0] ?? []));
  const texts = [...folders].sort().map((folder) => {
    const { name, version } = JSON.parse(readFileSync(join(folder, "package.json"), "utf8"));
    const file = readdirSync(folder).find((entry) => /^licen[cs]e/i.test(entry));
    if (!file) {
      throw new Error(`${name} has no licence file`);
    }
    return `${name} ${version}\n\n${readFileSync(join(folder, file), "utf8").trim()}\n`;
  });
  return texts.join(`\n${"-".repeat(72)}\n\n`);
}

const { outputFiles, metafile } = await build({
  entryPoints: { app: "src/main.tsx" },
  outdir: assets,
  bundle: true,
  minify: true,
  format: "esm",
  target: ["chrome123", "firefox120", "safari17.5"],
  legalComments: "none",
  banner: { js: "/* The licences of the libraries in this file are in LICENSES.txt. */" },
  metafile: true,
  write: false,
  plugins: [xtermUnderPolicy],
});

const files = new Map(outputFiles.map((file) => [basename(file.path), Buffer.from(file.contents)]));
files.set("LICENSES.txt", Buffer.from(licences(Object.keys(metafile.inputs))));
for (const [name, contents] of files) {
  const path = join(assets, name);
  if (!process.argv.includes("--check")) {
    writeFileSync(path, contents);
  } else if (!existsSync(path) || !readFileSync(path).equals(contents)) {
    process.stderr.write(`assets/${name} is out of date: run "make web"\n`);
    process.exitCode = 1;
  }
}
