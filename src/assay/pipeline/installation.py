"""What is installed, as far as it can change a result."""

import hashlib
import os
import sys
from contextlib import suppress
from functools import cache
from pathlib import Path

import assay
from assay.checks.linters import find_program
from assay.findings.record import digest


@cache
def installed_code() -> str:
    """Assay's own files, Python and its packages. A version would not do, as it stays the same while a prompt is tuned.

    It is taken once, since a running process keeps the code that it has loaded.
    """
    root, own = Path(assay.__file__).parent, hashlib.sha256()
    for folder, inner, names in os.walk(root):
        inner[:] = sorted(name for name in inner if name != "__pycache__")
        for name in sorted(names):
            with suppress(OSError):  # An editor's lock file, for example.
                own.update(os.fsencode(name) + Path(folder, name).read_bytes())
    # These folders' names hold the versions, and are far quicker to read than the metadata inside.
    packages = [path.name for folder in sys.path for path in sorted(Path(folder).glob("*.dist-info"))]
    return digest(own.hexdigest(), sys.version, packages, length=32)


def installed_program(name: str) -> object:
    """A value that changes when the program is installed, replaced or removed."""
    if not (found := find_program(name)):
        return None
    file = Path(found).resolve()
    status = file.stat()
    return str(file), status.st_size, status.st_mtime_ns, status.st_ctime_ns
