import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["vendor/"] },
  js.configs.recommended,
  {
    languageOptions: {
      globals: { ...globals.browser, d3: "readonly", flamegraph: "readonly", uPlot: "readonly" },
    },
    rules: { eqeqeq: "error", "prefer-const": "error" },
  },
  { files: ["tests/**", "bench/**"], languageOptions: { globals: globals.node } },
];
