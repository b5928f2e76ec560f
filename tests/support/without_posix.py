"""The `assay` program in a Python that lacks what Windows lacks. Run it as a script."""

import asyncio  # noqa: F401 (The standard library chooses by `sys.platform`, so it is loaded while all is there.)
import os
import select
import signal
import sys

import filelock  # noqa: F401 (It has its own lock for Windows, which cannot run here.)

_ABSENT = {
    os: "fchown fork getegid geteuid getgid getpgid getuid killpg mkfifo setpgid setsid sysconf uname",
    signal: "SIGALRM SIGHUP SIGKILL SIGPIPE SIGQUIT SIGUSR1 alarm pthread_kill setitimer",
    select: "poll select",
}


class _AsOnWindows:
    """Stands for a module in Assay's own imports. Libraries keep the real one, as they too go by `sys.platform`."""

    def __init__(self, module):
        self._module = module

    def __getattr__(self, name):
        if name in _ABSENT[self._module].split():
            raise AttributeError(f"Windows has no {self._module.__name__}.{name}")
        return getattr(self._module, name)


def _import(name, scope=None, *rest, real=__import__, **named):
    module = real(name, scope, *rest, **named)
    is_ours = (scope or {}).get("__name__", "").startswith("assay")
    return _AsOnWindows(module) if is_ours and module in _ABSENT else module


if __name__ == "__main__":
    sys.modules.update(dict.fromkeys(("fcntl", "grp", "pty", "pwd", "resource", "termios", "tty")))
    sys.modules["builtins"].__import__ = _import
    from assay.cli.app import main

    main()
