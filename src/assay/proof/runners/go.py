"""Go: `go test` or `go run`, in the reproduction's own package."""

import os
import re
import shlex
from collections.abc import Iterator, Mapping
from dataclasses import replace
from pathlib import Path

from assay.findings.record import digest
from assay.proof.executables import output_of
from assay.proof.runners.recipe import BUILD_LIMITS, Recipe, RunContext, in_folder
from assay.settings.folders import data_folder

_ENV = {
    "GOPROXY": "off",
    "GOSUMDB": "off",
    "GOTOOLCHAIN": "local",
    "GOENV": "off",
    "GOMAXPROCS": "4",
    "GOCACHE": "/tmp/go-build",
    "GOFLAGS": "-test.v",  # Without it, a skipped test looks like one that passed.
}


def recipe(context: RunContext) -> Recipe:
    file = context.file
    is_test = file.name.endswith("_test.go")
    tests = "|".join(re.findall(r"^func (Test\w*)\(", context.code, re.MULTILINE))
    command = f"go test -vet=off -count=1 -run '^({tests})$' ." if is_test else f"go run {file.name}"
    plain = Recipe(
        in_folder(file.parent, command),
        programs=("go",),
        env=_ENV,
        limits=BUILD_LIMITS,
        sign_of_pass=r"--- PASS: " if is_test else "",
    )
    go = context.program("go")
    if not go:
        return plain
    goroot, modules, version = [*output_of(go, "env", "GOROOT", "GOMODCACHE", "GOVERSION").split("\n"), "", ""][:3]
    env = _ENV | {"GOROOT": goroot, "GOMODCACHE": modules}
    compiled = _compiled_library(go, env, version)
    setup = f"cp -R {shlex.quote(str(compiled))} /tmp/go-build"
    return replace(plain, setup=setup, env=env, mounts=(compiled, *_folders(goroot, modules)))


def _folders(goroot: str, modules: str) -> Iterator[Path]:
    if goroot:
        yield from (Path(goroot), *Path(goroot).iterdir())  # Debian links some of these to elsewhere.
    if modules:  # cache/vcs is left out, because its remotes can hold credentials.
        yield from (path for path in Path(modules).glob("*") if path.name != "cache")
        yield Path(modules, "cache", "download")


def _compiled_library(go: Path, env: Mapping[str, str], version: str) -> Path:
    """A build cache of standard packages alone. Without it, every run would spend most of its time on them."""
    cache = data_folder() / "go-build" / digest(version, env["GOROOT"])
    if not (cache / "ready").exists():
        cache.mkdir(parents=True, exist_ok=True)
        outside = {**env, "GOCACHE": str(cache), "HOME": os.devnull, "PATH": os.defpath}
        output_of(go, "build", "testing", "testing/internal/testdeps", env=outside)
        (cache / "ready").touch()
    return cache
