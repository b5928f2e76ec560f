import sys

BROKEN = {
    "a.py": ("def f():\n    pass\n", "def f():\npass\n", 2),
    "a.js": ("f(1);\n", "f(1);\nfunction g( {\n", 2),
    "a.ts": ("let a: number = 1;\n", "let a: number = (1;\n", 1),
    "a.go": ("package a\n", "package a\nfunc f() {\n", 2),
    "A.java": ("class A {}\n", "class A {\n", 1),
    "a.rs": ("fn f() {}\n", "fn f( {}\n", 1),
    "a.JSON": ("{}\n", '{\n"a": 1\n"b": 2}\n', 3),
    "tsconfig.json": ("{}\n", '{\n/* a\n b */\n"a" 1}\n', 4),
    "a.toml": ("a = 1\n", "a = 1\na = 2\n", 2),
    "a.yml": ("a: 1\n", "a: 1\n b: 2\n", 2),
}


def test_files_that_no_longer_parse(check):
    before, after = ({path: case[side] for path, case in BROKEN.items()} for side in (0, 1))
    found = {finding.path: finding.start_line for finding in check("syntax", before, after) if finding.confidence > 0.9}
    assert found == {path: case[2] for path, case in BROKEN.items()}


def test_dialects_templates_and_files_that_were_broken_are_quiet(check):
    after = {
        "was.py": "def f(:\nx = 2\n",
        "new.py": "type A[T] = list[T]\nprint(t'{A}')\n",
        "bom.json": '\ufeff{"a": 1}\r\n',
        "tsconfig.base.json": '{\n// why\n"a": ["//x",], /* b */\n}\n',
        "tags.yaml": "a: !Ref b\n---\nc: 1\n",
        "chart/templates/a.yaml": "{{- if .Values.a }}\na: 1\n{{- end }}\n",
        "flow.js": "// @flow\nfunction f(a: ?number) {}\n",
        "tests/fixtures/bad.json": "{",
        "secret.yml": "a: " + "ghp_" + "aB3dE6gH9" * 4 + " and more\n",
    }
    assert not check("syntax", {"was.py": "def f(:\nx = 1\n"}, after)


def test_what_may_be_newer_than_the_parser_is_not_certain(check):
    after = {"a.go": "package a\nfunc (a A) F[T any]() {}\n", "a.toml": "a = {\n b = 1,\n}\n", "a.json": "// c\n{}\n"}
    if sys.version_info >= (3, 15):  # Its parser knows TOML 1.1.
        del after["a.toml"]
    assert [finding.confidence for finding in check("syntax", {}, after)] == [0.6] * len(after)
