"""The sandbox: bubblewrap, or a wrapper command of the user's own. Nothing runs without one."""

import os
import re
import secrets
import shlex
import shutil
import sys
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from assay.change.temporary import private_folder
from assay.errors import AssayError
from assay.processes import has_process_groups
from assay.proof.process import ProcessResult, run_limited
from assay.settings.proof import SandboxSettings
from assay.settings.schema import Settings

DEFAULT_ROOT = Path("/assay/tree")
SYSTEM_PATH = "/usr/local/bin:/usr/bin:/bin:/usr/sbin:/sbin"
SYSTEM_FOLDERS = tuple(map(Path, ("/usr", "/bin", "/sbin", "/lib", "/lib32", "/lib64", "/nix/store")))

_SYSTEM_FILES = ("/etc/alternatives", "/etc/ld.so.cache", "/etc/localtime", "/etc/mime.types")
_BASE_ENV = {"PATH": SYSTEM_PATH, "HOME": "/tmp", "USER": "assay", "LANG": "C.UTF-8", "TZ": "UTC", "NO_COLOR": "1"}
# What a container's client needs to find its engine.
_WRAPPER_ENV = ("PATH", "HOME", "XDG_RUNTIME_DIR", "DOCKER_HOST", "DOCKER_CONTEXT", "CONTAINER_HOST")
_THROWAWAY_USERS = range(61_184, 65_520)  # systemd keeps these for that use: https://systemd.io/UIDS-GIDS/
_CANNOT_START = 126
# Where installers leave a registry's or a remote's password inside a folder of dependencies.
_CREDENTIALS = ("pip.conf", ".npmrc", ".netrc", ".pypirc", ".env", ".git", "src/*/.git")
# Ubuntu lets a program make a user namespace, but gives it no rights there unless a profile does:
# https://github.com/containers/bubblewrap/issues/632
_STOPPED_BY_APPARMOR = re.compile(r"Failed RTM_NEWADDR|setting up [ug]id map: Permission denied")
_APPARMOR_REMEDY = (
    "On Ubuntu 24.04, AppArmor causes this. Load Ubuntu's profile for /usr/bin/bwrap: "
    "`sudo apt-get install bubblewrap apparmor-profiles && "
    "sudo cp /usr/share/apparmor/extra-profiles/bwrap-userns-restrict /etc/apparmor.d/ && "
    "sudo apparmor_parser -r /etc/apparmor.d/bwrap-userns-restrict`."
)


class NoSandbox(AssayError):
    """Neither bubblewrap nor a wrapper works here."""


@dataclass(frozen=True)
class Launch:
    command: str
    """`sh` runs it from the tree's root."""
    root: Path = DEFAULT_ROOT
    """Where the tree appears."""
    mounts: tuple[Path, ...] = ()
    """What of this machine it may read, each at its own path."""
    env: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True)
class Bubblewrap:
    program: str
    limits: SandboxSettings
    user: int
    drops_root: bool
    """Root should become another user, as even in a namespace it owns the devices and has no limit on processes."""

    def run(self, tree: Path, launch: Launch) -> ProcessResult:
        """`tree` is a throw-away folder inside a private one."""
        user = secrets.choice(_THROWAWAY_USERS) if self.drops_root else self.user
        script = f"cp -RP /assay/source/. . || exit {_CANNOT_START}\n{launch.command}"
        argv = [
            *(self.program, "--die-with-parent", "--new-session", "--cap-drop", "ALL"),
            *self._namespaces(),
            *self._file_system(tree, launch, user),
            *("--chdir", str(launch.root), "--clearenv"),
            *(word for pair in {**_BASE_ENV, **launch.env}.items() for word in ("--setenv", *pair)),
            *("--", *self._confinement(user), "/bin/sh", "-c", script),
        ]
        if self.drops_root:
            _make_readable(tree)
        return run_limited(argv, tree, {}, self.limits)

    def _namespaces(self) -> list[str]:
        shared = ["--unshare-ipc", "--unshare-pid", "--unshare-net", "--unshare-uts", "--unshare-cgroup-try"]
        if self.drops_root:
            return [*shared, "--cap-add", "CAP_SETUID", "--cap-add", "CAP_SETGID"]
        return [*shared, "--unshare-user"]

    def _confinement(self, user: int) -> Iterator[str]:
        if self.drops_root:
            yield from (_system_program("setpriv"), f"--reuid={user}", f"--regid={user}", "--clear-groups")
            yield "--inh-caps=-all"
        yield from (_system_program("prlimit"), "--core=0", f"--nproc={self.limits.processes}")
        yield from (f"--data={self.limits.memory_mb * 2**20}", f"--fsize={self.limits.disk_mb * 2**20}")

    def _file_system(self, tree: Path, launch: Launch, user: int) -> Iterator[str]:
        for path in (*map(str, SYSTEM_FOLDERS), *_SYSTEM_FILES):
            yield from ("--dir", str(Path(path).parent), "--ro-bind-try", path, path)
        for name, content in _system_files(user).items():
            (tree.parent / name).write_text(content, encoding="utf-8")
            (tree.parent / name).chmod(0o644)
            yield from ("--ro-bind", str(tree.parent / name), f"/etc/{name}")
        yield from ("--proc", "/proc", "--dev", "/dev", "--dir", "/assay", "--ro-bind", str(tree), "/assay/source")
        for path in ("/dev/shm", "/tmp"):
            yield from self._writable(path)
        # Outer folders first, so that none covers another.
        for target in sorted({launch.root, *launch.mounts}):
            for parent in reversed(target.parents[:-1]):
                yield from ("--perms", "0777", "--dir", str(parent))
            if target == launch.root:
                yield from self._writable(str(target))
            else:
                yield from ("--ro-bind", str(target.resolve()), str(target))
                yield from _without_credentials(target, tree.parent / "empty")
        yield from ("--remount-ro", "/dev", "--remount-ro", "/")

    def _writable(self, path: str) -> tuple[str, ...]:
        return "--perms", "0777", "--size", str(self.limits.disk_mb * 2**20), "--tmpfs", path


@dataclass(frozen=True)
class Wrapper:
    """The user's own command. It brings its own interpreters and packages, whereas bubblewrap mounts this machine's."""

    limits: SandboxSettings

    def run(self, tree: Path, launch: Launch) -> ProcessResult:
        words = [word.replace("{tree}", str(tree)) for word in shlex.split(self.limits.wrapper or "")]
        exports = "".join(f"export {name}={shlex.quote(value)}\n" for name, value in launch.env.items())
        env = {name: os.environ[name] for name in _WRAPPER_ENV if name in os.environ}
        try:
            return run_limited([*words, "sh", "-c", exports + launch.command], tree, env, self.limits)
        except OSError as error:
            return ProcessResult(_CANNOT_START, f"{words[0]}: {error.strerror}")


Sandbox = Bubblewrap | Wrapper


def open_sandbox(limits: SandboxSettings) -> Sandbox:
    """The sandbox that works here, shown by running a command in it."""
    cause = ""
    for sandbox in _candidates(limits):
        with private_folder() as private:
            tree = Path(private, "tree")
            tree.mkdir()
            (tree / "probe").write_text("the tree is here", encoding="utf-8")
            result = sandbox.run(tree, Launch("cat probe"))
        if result.exit_code == 0 and "the tree is here" in result.output:
            return sandbox
        cause = result.stopped or result.output.strip().rpartition("\n")[2] or f"exit code {result.exit_code}"
    if limits.wrapper:
        raise NoSandbox(f"`sandbox.wrapper` could not run a command in the tree ({cause}).")
    if _STOPPED_BY_APPARMOR.search(cause):
        program = os.path.realpath(shutil.which("bwrap") or "")
        other = "" if program == "/usr/bin/bwrap" else " It covers no other copy, so put /usr/bin first on PATH."
        raise NoSandbox(f"bubblewrap may not set up its namespaces ({cause}). {_APPARMOR_REMEDY}{other}")
    raise NoSandbox(
        f"bubblewrap does not work here ({cause}). It needs version 0.7 and user namespaces; or set `sandbox.wrapper`."
    )


def diagnose(settings: Settings) -> tuple[bool, str]:
    """Whether reproductions can run, and what to tell the user."""
    try:
        sandbox = open_sandbox(settings.sandbox)
    except NoSandbox as error:
        return False, str(error)
    if isinstance(sandbox, Wrapper):
        return True, "Reproductions run through `sandbox.wrapper`."
    found = [name for name in ("python3", "node", "go", "cargo", "mvn", "gradle") if shutil.which(name)]
    return True, f"bubblewrap works. Runners on PATH: {', '.join(found) or 'none'}."


def _candidates(limits: SandboxSettings) -> list[Sandbox]:
    if not has_process_groups():
        raise NoSandbox("Reproductions cannot run on Windows. Run Assay in WSL 2 to prove findings.")
    if limits.wrapper:
        return [Wrapper(limits)]
    if sys.platform != "linux" or not hasattr(os, "getuid"):
        raise NoSandbox("Assay's own sandbox needs Linux. Set `sandbox.wrapper` to a command that starts a container.")
    program = shutil.which("bwrap")
    if not program:
        raise NoSandbox("bubblewrap (`bwrap`) is not on PATH. Install it, or set `sandbox.wrapper`.")
    # Root in a container may be unable to become another user.
    user = os.getuid()
    return [Bubblewrap(program, limits, user, drops_root) for drops_root in ([True, False] if user == 0 else [False])]


def _without_credentials(mount: Path, empty: Path) -> Iterator[str]:
    """Cover them with an empty file or folder. A link needs no cover, as it leads only to what is lent anyway."""
    for path in (path for pattern in _CREDENTIALS for path in mount.glob(pattern)):
        if path.resolve() != mount.resolve() / path.relative_to(mount):
            continue
        if path.is_dir():
            yield from ("--tmpfs", str(path), "--remount-ro", str(path))
        else:
            empty.touch()
            empty.chmod(0o644)
            yield from ("--ro-bind", str(empty), str(path))


def _system_program(name: str) -> str:
    return shutil.which(name, path=SYSTEM_PATH) or name


def _system_files(user: int) -> dict[str, str]:
    return {"passwd": f"assay:x:{user}:{user}::/tmp:/bin/sh\n", "hosts": "127.0.0.1 localhost\n::1 localhost\n"}


def _make_readable(tree: Path) -> None:
    """Let the throw-away user read the tree, whatever the umask was. The folder around it stays private."""
    for folder, _, names in os.walk(tree):
        Path(folder).chmod(0o755)
        for file in (Path(folder, name) for name in names):
            if not file.is_symlink():
                file.chmod(file.stat().st_mode | 0o444)
