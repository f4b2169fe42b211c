import js from "@eslint/js";
import globals from "globals";

// Text from a run must never be parsed as markup.
const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "srcdoc"].map((property) => ({
    property,
    message: "Build elements with dom.js.",
}));

export default [
    {ignores: ["build*/"]},
    js.configs.recommended,
    {
        languageOptions: {globals: globals.browser},
        rules: {
            complexity: ["error", 24],
            eqeqeq: "error",
            "no-eval": "error",
            "no-restricted-properties": ["error", ...markup],
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    {files: ["tests/**", "bench/**"], languageOptions: {globals: globals.node}},
];
