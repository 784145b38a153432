import js from "@eslint/js";
import globals from "globals";

export default [
  { ignores: ["build*/", "runs/"] },
  js.configs.recommended,
  {
    rules: {
      eqeqeq: "error",
      "prefer-const": "error",
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({
          property,
          message: "Users' text must stay text.",
        })),
      ],
    },
  },
  {
    files: ["bench/pages/report/page/*.js"],
    languageOptions: { globals: { ...globals.browser, Chart: "readonly" } },
  },
  { files: ["tests/**/*.js", "deploy/**/*.mjs"], languageOptions: { globals: globals.node } },
  // Their callbacks run in the page.
  { files: ["tests/browser/*.js"], languageOptions: { globals: { ...globals.browser, Chart: "readonly" } } },
];
