"""oxlint's rules for bugs in JavaScript and TypeScript."""

import json
from collections.abc import Iterator

from assay.change.globs import is_test
from assay.change.tree import Tree
from assay.checks.check import Problem
from assay.checks.introduced import UNPARSED, changed_files, lint_check, texts
from assay.checks.linters import arguments, copies, own_config, run_program, tree_path

_SUFFIXES = (".js", ".jsx", ".mjs", ".cjs", ".ts", ".tsx", ".mts", ".cts", ".vue", ".svelte")
_RULES = (
    "constructor-super for-direction no-class-assign no-compare-neg-zero no-const-assign no-constant-binary-expression "
    "no-debugger no-dupe-class-members no-dupe-else-if no-dupe-keys no-duplicate-case no-func-assign no-import-assign "
    "no-invalid-regexp no-new-native-nonconstructor no-obj-calls no-self-assign no-setter-return no-this-before-super "
    "no-unreachable no-unsafe-finally no-unsafe-negation no-unsafe-optional-chaining use-isnan valid-typeof "
    "oxc/bad-array-method-on-arguments oxc/bad-char-at-comparison oxc/bad-comparison-sequence oxc/bad-min-max-func "
    "oxc/bad-object-literal-comparison oxc/bad-replace-all-arg oxc/const-comparisons oxc/missing-throw "
    "oxc/number-arg-out-of-range oxc/uninvoked-array-callback unicorn/no-invalid-remove-event-listener"
)
_CONFIG = json.dumps({"categories": {"correctness": "off"}, "rules": dict.fromkeys(_RULES.split(), "error")})
_USUAL_IN_TESTS = ("no-self-assign", "no-constant-binary-expression", "no-unreachable", "no-unsafe-optional-chaining")


def _lint(tree: Tree, paths: list[str]) -> Iterator[Problem]:
    with copies(texts(tree, paths)) as folder:
        options = ("-c", own_config(folder, "oxlint.json", _CONFIG), "--disable-nested-config", "--format=json")
        report = json.loads(run_program("oxlint", *options, *arguments(paths), "--no-ignore", folder=folder))
    for row in report["diagnostics"]:
        path = tree_path(row["filename"], folder)
        line = max((label["span"]["line"] for label in row["labels"]), default=1)  # Earlier labels are background.
        rule = row.get("code", "").partition("(")[2].removesuffix(")")
        if rule not in _RULES.replace("/", " ").split():
            yield Problem(path, line, UNPARSED, row["message"])
        elif not (is_test(path) and rule in _USUAL_IN_TESTS):
            yield Problem(path, line, rule, row["message"].rstrip("."), f"oxlint reports {rule}. {row.get('help', '')}")


CHECK = lint_check("oxlint", lambda change: changed_files(change, *_SUFFIXES), _lint, "Run: npm install -g oxlint")
