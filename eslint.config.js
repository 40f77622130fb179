import js from "@eslint/js";

export default [
  js.configs.recommended,
  {
    rules: {
      // The type check knows the browser's names, so it reports the undefined ones.
      "no-undef": "off",
      eqeqeq: "error",
      "prefer-const": "error",
      "max-lines": ["error", 350],
      "max-lines-per-function": ["error", 60],
      // Users' text must stay text, so nothing may be parsed as markup.
      "no-restricted-properties": [
        "error",
        ...["innerHTML", "outerHTML", "insertAdjacentHTML"].map((property) => ({ property })),
      ],
    },
  },
];
