"""A run's output, made fit for a prompt and a report."""

import re
from collections.abc import Iterator, Sequence

from assay.change.git import decode
from assay.change.notebook import is_notebook
from assay.change.secrets import MASK, find_secrets, mask
from assay.change.tree import Tree
from assay.findings.error_message import error_offset

_HEAD_CHARS, _ERROR_CHARS, _TAIL_CHARS = 2_500, 1_500, 3_500
_CUT = "\n[output cut]\n"
_MAX_WORDS, _MAX_FILES = 200, 100
_CONTROLS = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f]")
_NOISE = re.compile(
    # Python 3.15 warns of each editable install whose folder is not mounted in the sandbox.
    r"^(?:In .*\.pth: .* does not exist; skipping sys\.path append"
    r"|Picked up JAVA_TOOL_OPTIONS: .*"
    # Early versions of Vitest cannot keep their cache in a read-only node_modules, and go on without it.
    r"|.{0,20}\[vite\] error while updating dependencies:\n.*node_modules/\.vite.*(?:\n +at .*)*"
    # Maven's account of its progress, and its advice.
    r"|\[INFO\] (?!Tests run: ).*"
    r"|\[ERROR\] (?:|To see the full .*|Re-run Maven .*|For more information .*|\[Help 1\] .*))\n",
    re.MULTILINE,
)
_DEEP_JAVA_STACK = re.compile(r"^((?:\tat .*\n){8})(?:\tat .*\n)+", re.MULTILINE)
_VARYING = (
    (re.compile(r"\b0x[0-9a-f]{9,}\b"), "0x..."),
    (re.compile(r"(?<= in )\d+\.\d+s\b(?: \(\d+:\d\d:\d\d\))?|(?<=[(\t])\d+\.\d+m?s\b"), "..."),
    (re.compile(r"(?<=Time elapsed: )[\d.,]+ s(?:ec)?\b"), "..."),
    (re.compile(r"(?<=^thread )(.*) \(\d+\)", re.MULTILINE), r"\1"),
    (re.compile(r"^(?:.*\bduration_ms\b|Time: +\d| +(?:Start at|Duration)  \d).*\n", re.MULTILINE), ""),
)


def clean_output(output: str, roots: Sequence[str], tree: Tree, changed: Sequence[str]) -> str:
    """Mask and shorten the output, make its paths relative, and remove the timings and addresses that vary."""
    text = tree.mask(_NOISE.sub("", without_controls(output)))
    text = mask(text, {value for value in _secrets_of_tree(text, tree, changed) if len(value) >= 4})
    for root in roots:
        text = text.replace(f"file://{root}/", "").replace(f"{root}/", "").replace(root, ".")
    text = _shortened(_DEEP_JAVA_STACK.sub(r"\1\t...\n", text).strip())
    for pattern, replacement in _VARYING:
        text = pattern.sub(replacement, text + "\n").rstrip()
    return text


def without_controls(output: str) -> str:
    return _CONTROLS.sub("", output)


def _shortened(text: str) -> str:
    if len(text) <= _HEAD_CHARS + _TAIL_CHARS:
        return text
    head, tail = text[:_HEAD_CHARS], text[-_TAIL_CHARS:]
    error, spare = error_offset(text), _HEAD_CHARS - _ERROR_CHARS
    if error is not None and spare < error < len(text) - _TAIL_CHARS:
        head = text[:spare] + _CUT + text[error:-_TAIL_CHARS][:_ERROR_CHARS]
    return head + _CUT + tail


def _secrets_of_tree(text: str, tree: Tree, changed: Sequence[str]) -> Iterator[str]:
    """A password is known by the name that it is assigned to, which the output need not show."""
    words = dict.fromkeys(re.findall(r"\w{6,200}", _shortened(text), re.ASCII))
    unusual = [word for word in words if re.search(r"\d", word) and not word.isdigit()]
    for path in dict.fromkeys([*changed, *tree.files_matching(unusual[:_MAX_WORDS])[:_MAX_FILES]]):
        if is_notebook(path) or MASK in (tree.text(path) or ""):
            plain = decode(tree.searchable(path))
            yield from (plain[start:end] for secret in find_secrets(plain, path) for start, end in secret.spans)
