import css from "@eslint/css";
import js from "@eslint/js";
import globals from "globals";

const markup = ["innerHTML", "outerHTML", "insertAdjacentHTML", "write"].map((property) => ({
    property,
    message: "Names and source must stay text: build elements with common/dom.js.",
}));

export default [
    {
        files: ["**/*.js"],
        languageOptions: { globals: globals.browser },
        rules: {
            ...js.configs.recommended.rules,
            eqeqeq: "error",
            "no-eval": "error",
            "no-restricted-properties": ["error", ...markup],
            "no-shadow": "error",
            "no-var": "error",
            "prefer-const": "error",
        },
    },
    { files: ["tests/*.js"], languageOptions: { globals: globals.node } },
    {
        files: ["**/*.css"],
        plugins: { css },
        language: "css/css",
        rules: {
            "css/no-duplicate-imports": "error",
            "css/no-empty-blocks": "error",
            "css/no-invalid-at-rules": "error",
            // Variables are defined in other files, and by the script.
            "css/no-invalid-properties": ["error", { allowUnknownVariables: true }],
        },
    },
];
