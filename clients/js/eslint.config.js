import js from "@eslint/js";
import globals from "globals";

const page = ["watch.js", "charts.js", "player.js", "common.js"];

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { ignores: ["third_party/"] },
  { ignores: page, languageOptions: { globals: globals.nodeBuiltin } },
  { files: page, languageOptions: { globals: globals.browser } },
];
