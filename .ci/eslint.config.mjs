import { realpathSync } from "node:fs";
import { createRequire } from "node:module";
import process from "node:process";

// The Makefile installs the tools outside every folder in which an import would look.
const js = createRequire(realpathSync(process.argv[1]))("@eslint/js");

export default [
  { ignores: [".cache/", "**/testdata/", "cmd/internal/web/"] },
  js.configs.recommended,
  { languageOptions: { globals: { URL: "readonly" } }, rules: { curly: "error", eqeqeq: "error", "no-var": "error", "prefer-const": "error" } },
];
