import js from "@eslint/js";
import globals from "globals";

export default [
  js.configs.recommended,
  { rules: { eqeqeq: "error", "prefer-const": "error" } },
  { ignores: ["watch.js"], languageOptions: { globals: globals.nodeBuiltin } },
  { files: ["watch.js"], languageOptions: { globals: globals.browser } },
];
