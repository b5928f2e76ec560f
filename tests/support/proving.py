"""Running reproductions in the real sandbox."""

import os
from pathlib import Path

from tests.support.programs import program


def put_on_path(monkeypatch, *names):
    """Last, so that a folder of test tools does not also supply the interpreters."""
    folders = [str(Path(program(name)).parent) for name in names]
    monkeypatch.setenv("PATH", os.pathsep.join([os.environ["PATH"], *folders]))
