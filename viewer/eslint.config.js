import js from "@eslint/js";
import ts from "typescript-eslint";

const MARKUP = "Text from a trace is untrusted and must never become markup.";

export default ts.config({
  files: ["**/*.ts", "**/*.tsx"],
  extends: [js.configs.recommended, ts.configs.strictTypeChecked],
  languageOptions: { parserOptions: { projectService: true } },
  rules: {
    "@typescript-eslint/restrict-template-expressions": ["error", { allowNumber: true }],
    "@typescript-eslint/no-confusing-void-expression": [
      "error",
      { ignoreArrowShorthand: true, ignoreVoidReturningFunctions: true },
    ],
    "no-restricted-syntax": [
      "error",
      { selector: "JSXAttribute[name.name='dangerouslySetInnerHTML']", message: MARKUP },
      { selector: "Identifier[name=/^(inner|outer|insertAdjacent)HTML$/]", message: MARKUP },
    ],
  },
});
