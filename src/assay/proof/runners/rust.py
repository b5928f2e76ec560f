"""Rust: an integration test of the nearest crate, built by cargo from the crates that the user has downloaded."""

import json
import os
import re
import shlex
import tomllib
from collections.abc import Iterator
from pathlib import Path

from assay.proof.executables import output_of, prefix_parts
from assay.proof.runners.recipe import BUILD_LIMITS, Recipe, RunContext, in_folder, write_file

_HOME = "/tmp/cargo"
_ENV = {
    "CARGO_NET_OFFLINE": "true",
    "CARGO_TARGET_DIR": "/tmp/target",
    "CARGO_BUILD_JOBS": "4",
    "CARGO_INCREMENTAL": "0",
    "CARGO_PROFILE_DEV_DEBUG": "false",
    "CARGO_PROFILE_TEST_DEBUG": "false",
    "RUST_TEST_THREADS": "1",
    "RUSTUP_AUTO_INSTALL": "0",
}


def recipe(context: RunContext) -> Recipe:
    crate = next(iter(context.folders_with("Cargo.toml")), None)
    name, setup, mounts = context.file.stem, [], []
    is_test = crate is not None and context.file.parent == crate / "tests"
    if crate and is_test and re.search(r"^autotests *= *false", context.text(crate / "Cargo.toml"), re.MULTILINE):
        setup.append(f"""printf '\\n[[test]]\\nname = "{name}"\\n' >> {crate / "Cargo.toml"}""")
    if toolchain := _toolchain(context):
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo").absolute()
        mounts = [*prefix_parts(toolchain), *_downloads(home)]
        setup += [f'export PATH={shlex.quote(str(toolchain / "bin"))}:"$PATH"', *_writable_home(home)]
    return Recipe(
        in_folder(crate or context.file.parent, f"cargo test --offline --quiet --test {name}"),
        programs=("cargo", "cc"),
        setup="\n".join(setup),
        env=_ENV,
        mounts=tuple(mounts),
        limits=BUILD_LIMITS,
        sign_of_pass=r"^test result: ok\. [1-9]",
        sign_of_failure=r"^running [1-9]\d* test",
        obstacle=None if is_test else "a Rust reproduction must be in the `tests` folder beside a crate's Cargo.toml",
    )


def _toolchain(context: RunContext) -> Path | None:
    """The toolchain that the project pins, if rustup has installed it, or else the default one."""
    rustc = context.program("rustc")
    sysroot = output_of(rustc, "--print", "sysroot", env={**os.environ, "RUSTUP_AUTO_INSTALL": "0"}) if rustc else ""
    if not sysroot:
        return None
    default = Path(sysroot)
    pin = "".join(map(context.text, context.files_above("rust-toolchain", "rust-toolchain.toml")[:1]))
    channel = re.search(r"""^(?:channel *= *["'])?(\w[\w.-]*)(?:["']|\s*$)""", pin, re.MULTILINE)
    if not channel or default.parent.name != "toolchains":
        return default
    return min(default.parent.glob(f"{channel[1]}-*"), key=lambda path: (len(path.name), path), default=default)


def _downloads(home: Path) -> Iterator[Path]:
    """The rest of cargo's home holds tokens, and so can the remotes of its git repositories."""
    yield from (home / "registry" / "index", home / "registry" / "cache")
    for part in ("HEAD", "objects", "refs", "packed-refs"):
        yield from home.glob(f"git/db/*/{part}")


def _writable_home(home: Path) -> Iterator[str]:
    """Cargo takes locks and unpacks crates in its home, so it gets a new one that links to the downloads."""
    yield f"export CARGO_HOME={_HOME}; mkdir -p {_HOME}/registry {_HOME}/git"
    for part in ("registry/index", "registry/cache", "git/db"):
        if (home / part).is_dir():
            yield f"ln -s {shlex.quote(str(home / part))} {_HOME}/{part}"
    yield write_file(f"{_HOME}/config.toml", "".join(_mirror_settings(home)))


def _mirror_settings(home: Path) -> Iterator[str]:
    """Downloads are filed under their registry's address, so cargo finds them only if it knows of the user's mirror."""
    try:
        config = tomllib.loads((home / "config.toml").read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return
    for table, key in (("source", "replace-with"), ("source", "registry"), ("registries", "index")):
        for name, entry in config.get(table, {}).items():
            if key in entry and not re.search(r"[@?]", entry[key]):  # Such an address may hold a password.
                yield f"{table}.{json.dumps(name)}.{key} = {json.dumps(entry[key])}\n"
