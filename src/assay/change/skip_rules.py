"""Which changed files nobody needs to read, and why."""

import re
from collections.abc import Sequence

from assay.change.diff import split_lines
from assay.change.globs import is_valid, matcher
from assay.change.tree import MAX_FILE_BYTES

BINARY = "binary"
TOO_LARGE = f"larger than {MAX_FILE_BYTES // 1_000_000} MB"
NO_PATCH = "the forge gave no patch"
NOT_TEXT = "source code with NUL bytes, as in UTF-16"
DESCRIBES_THE_CHANGE = "describes the change"
"""Why a PR document, and the sidecar beside it, are skipped when they are part of the change."""

# Stored reviews hold these words, so none of them may be reworded.
_ON_EVIDENCE = frozenset(
    {"excluded by settings", "lock file", "vendored", "generated", "submodule", "symbolic link"}
    | {"large data or binary file", BINARY, DESCRIBES_THE_CHANGE}
)

_LOCK_FILES = (
    "*.lock *.lockb package-lock.json npm-shrinkwrap.json pnpm-lock.yaml go.sum go.work.sum packages.lock.json "
    "gradle.lockfile .terraform.lock.hcl Package.resolved pylock.toml"
)
_VENDORED = "vendor/ vendored/ _vendor/ third_party/ third-party/ node_modules/ bower_components/ Pods/ .yarn/"
_GENERATED = (
    "*.min.js *.min.css *.js.map *.css.map *.pb.go *.pb.cc *.pb.h *_pb2.py *_pb2.pyi *_pb2_grpc.py *.g.dart "
    "*.generated.* zz_generated*.go __generated__/ __snapshots__/ *.snap /dist/"
)
_NOT_CODE = (
    "png jpg jpeg gif webp ico svg psd mp3 mp4 mov wav webm ttf otf woff woff2 pdf zip gz xz tar jar whl bin dat so "
    "dll exe wasm db sqlite parquet npy onnx gguf json jsonl csv tsv txt log xml xlsx docx pptx"
)
_CODE = "py js jsx mjs cjs ts tsx go java kt rs rb php c h cc cpp cs swift sh ps1 sql"
_GENERATED_HEADER = re.compile(
    rb"^[ \t]*(?:#|//|/?\*+|<!--|--|;)[^\n]{0,200}?(?:@generated\b|generated\b[^\n]{0,200}do not (?:edit|modify))",
    re.IGNORECASE | re.MULTILINE,
)


def is_skipped_on_evidence(reason: str) -> bool:
    """Whether the reason shows that the file needs no review. Any other reason may hide source code."""
    return reason in _ON_EVIDENCE


class SkipRules:
    """Built from the base's `.gitattributes`, so that a change cannot exempt itself."""

    def __init__(self, exclude: Sequence[str] = (), gitattributes: str = "") -> None:
        self.is_excluded = matcher(exclude)
        self._rules = {
            "excluded by settings": self.is_excluded,
            "lock file": matcher(_LOCK_FILES.split()),
            "vendored": matcher([*_VENDORED.split(), *_marked(gitattributes, "linguist-vendored")]),
            "generated": matcher([*_GENERATED.split(), *_marked(gitattributes, "linguist-generated")]),
        }

    def reason(self, path: str) -> str | None:
        return next((reason for reason, matches in self._rules.items() if matches(path)), None)


def oversized_reason(path: str) -> str:
    return "large data or binary file" if path.rpartition(".")[2].lower() in _NOT_CODE.split() else TOO_LARGE


def binary_reason(path: str) -> str:
    """One NUL in a comment makes a script binary to git, and it still runs."""
    return NOT_TEXT if path.rpartition(".")[2].lower() in _CODE.split() else BINARY


def has_generated_header(content: bytes) -> bool:
    return bool(_GENERATED_HEADER.search(b"\n".join(content[:2000].split(b"\n")[:12])))


def _marked(gitattributes: str, attribute: str) -> list[str]:
    patterns = []
    for line in split_lines(gitattributes):
        pattern, *attributes = line.split() or [""]
        if {attribute, f"{attribute}=true"} & set(attributes):
            patterns.append(pattern)
        elif {f"-{attribute}", f"{attribute}=false"} & set(attributes):
            patterns.append(f"!{pattern}")
    return list(filter(is_valid, patterns))  # Git, too, passes over a broken one.
