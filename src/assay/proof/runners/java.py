"""Java: one test class, under Maven or Gradle, with the libraries that the user has downloaded."""

import os
import re
import shlex
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path, PurePosixPath

from assay.proof.runners.recipe import BUILD_LIMITS, Recipe, RunContext, in_folder, write_file

_GRADLE_FILES = ("build.gradle", "build.gradle.kts", "settings.gradle", "settings.gradle.kts")
# A JVM sizes its heap and its thread pools by the whole machine, and would go past the sandbox's limits.
_JVM_OPTIONS = "-XX:MaxRAM=4g -XX:ActiveProcessorCount=2 -XX:+UseSerialGC -XX:TieredStopAtLevel=1"
_MAVEN_OPTIONS = (
    # Maven ignores a library from a mirror that it has no settings for, unless it cannot find its record of that.
    "-Daether.enhancedLocalRepository.trackingFilename=_untracked",
    # The modules that this one needs are built too, and none of them has the test.
    "-Dsurefire.failIfNoSpecifiedTests=false -DfailIfNoTests=false",
    # These would reject a reproduction for its style, or need git.
    *(f"-D{name}.skip=true" for name in ("checkstyle", "enforcer", "jacoco", "license", "rat", "spotless.check")),
    *(f"-D{name}.skip=true" for name in ("maven.buildNumber", "maven.gitcommitid", "spring-javaformat")),
)
_GRADLE_SCRIPT = "/tmp/tally.gradle"
# Gradle prints neither a failure's message nor a count of passes. This prints both, the count in Maven's words.
_GRADLE_TALLY = """allprojects { tasks.withType(Test) {
  afterTest { test, result -> result.exceptions.each { println "$test.name FAILED"; it.printStackTrace(System.out) } }
  afterSuite { suite, result -> if (!suite.parent) println "\\nTests run: $result.testCount, " +
    "Failures: $result.failedTestCount, Errors: 0, Skipped: $result.skippedTestCount" }
} }
"""


def recipe(context: RunContext) -> Recipe:
    builds = context.files_above("pom.xml", *_GRADLE_FILES)
    nearest = [path for path in builds if path.parent == builds[0].parent]
    if not nearest:
        tool = Recipe("", obstacle="a Java reproduction must be inside a Maven or Gradle project")
    elif any(path.name == "pom.xml" for path in nearest):
        tool = _maven(context, nearest[0].parent)
    else:
        tool = _gradle(context, nearest[0].parent)
    jdk = _jdk(context)
    return replace(
        tool,
        programs=(*tool.programs, "java"),
        env={**tool.env, "JAVA_TOOL_OPTIONS": _JVM_OPTIONS, **({"JAVA_HOME": str(jdk)} if jdk else {})},
        mounts=(*tool.mounts, *(_jdk_parts(jdk) if jdk else ())),
        limits=BUILD_LIMITS,
        sign_of_pass=r"Tests run: [1-9]\d*, Failures: 0, Errors: 0, Skipped: 0$",
        sign_of_failure=r"Tests run: \d+, Failures: (?:[1-9]|0, Errors: [1-9])",
    )


def _maven(context: RunContext, module: PurePosixPath) -> Recipe:
    # From the top of the build, the modules that this one needs come from the tree, and not from an installed jar.
    top = module
    for folder in context.folders_with("pom.xml")[1:]:
        listed = re.findall(r"<module>\s*([^<\s]+?)(?:/pom\.xml)?\s*</module>", context.text(folder / "pom.xml"))
        top = folder if {module, top} & {folder / name for name in listed} else top
    only = f" -pl {module.relative_to(top)} -am" if top != module else ""
    command = in_folder(top, f"mvn --offline --batch-mode{only} test -Dtest={_test_class(context)}")
    options = " ".join(_MAVEN_OPTIONS)
    if not context.installed:
        return Recipe(command, setup=f'export MAVEN_OPTS="$MAVEN_OPTS {options}"')
    repository = _maven_repository()
    setup, mounts = _build_tool(context, "mvn", ".mvn/wrapper/maven-wrapper.properties", Path.home() / ".m2")
    setup += f"\nmkdir /tmp/.m2 && ln -s {shlex.quote(str(repository))} /tmp/.m2/repository"
    env = {"MAVEN_OPTS": f"-Duser.home=/tmp {options}"}
    return Recipe(command, setup=setup, env=env, mounts=(repository, *mounts))


def _maven_repository() -> Path:
    """settings.xml is read for this one path. It is never lent, since it holds passwords."""
    file = Path.home() / ".m2" / "settings.xml"
    settings = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
    named = re.search(r"<localRepository>(.+?)</", re.sub(r"(?s)<!--.*?-->", "", settings), re.DOTALL)
    path = Path(named[1].strip().replace("${user.home}", str(Path.home()))) if named else file.parent / "repository"
    return path.resolve()


def _gradle(context: RunContext, build: PurePosixPath) -> Recipe:
    # A subproject needs no build file of its own.
    project = next((folder.parent for folder in context.file.parents if folder.name == "src"), build)
    options = f"--offline --no-daemon --quiet --init-script {_GRADLE_SCRIPT}"
    command = in_folder(project, f"gradle {options} test --tests {_test_class(context)}")
    script = write_file(_GRADLE_SCRIPT, _GRADLE_TALLY)
    if not context.installed:
        return Recipe(command, setup=script)
    home = Path(os.environ.get("GRADLE_USER_HOME") or Path.home() / ".gradle").absolute()
    setup, mounts = _build_tool(context, "gradle", "gradle/wrapper/gradle-wrapper.properties", home)
    # https://docs.gradle.org/current/userguide/dependency_caching.html#sec:shared-readonly-cache
    libraries = home / "caches" / "modules-2"
    shared = {"GRADLE_RO_DEP_CACHE": str(libraries.parent)} if libraries.is_dir() else {}
    env = {"GRADLE_USER_HOME": "/tmp/.gradle", **shared}
    return Recipe(command, setup=f"{script}\n{setup}", env=env, mounts=(libraries, *mounts))


def _test_class(context: RunContext) -> str:
    package = re.search(r"^\s*package\s+(\w[\w.]*)\s*;", context.code, re.MULTILINE)
    return f"{package[1]}.{context.file.stem}" if package else context.file.stem


def _build_tool(context: RunContext, name: str, wrapper: str, home: Path) -> tuple[str, list[Path]]:
    """The setup and mounts for the version that the project's wrapper has downloaded, or else the one on PATH."""
    properties = "\n".join(context.text(folder / wrapper) for folder in context.file.parents)
    version = re.search(r"^distributionUrl.*/(\w[\w.-]*?)(?:-bin|-all)?\.zip", properties, re.MULTILINE)
    folders = [home / "wrapper/dists" / f"{version[1]}{kind}" for kind in ("", "-bin", "-all")] if version else []
    downloaded = (path for folder in folders for depth in ("*", "*/*") for path in folder.glob(f"{depth}/bin/{name}"))
    program = min(downloaded, default=None) or context.program(name)
    if not program:
        return "", []
    prefix = program.resolve().parent.parent
    # The rest of `conf` and `init.d` can hold passwords. Debian links these parts into /etc.
    parts = [prefix / part for part in ("bin", "bin/m2.conf", "boot", "lib", "conf/logging")]
    return f'export PATH={shlex.quote(str(prefix / "bin"))}:"$PATH"', parts


def _jdk(context: RunContext) -> Path | None:
    if not context.installed:
        return None
    named = Path(os.environ.get("JAVA_HOME") or os.devnull, "bin", "java")
    java = named if os.access(named, os.X_OK) else context.program("java")
    return java.resolve().parent.parent if java else None


def _jdk_parts(jdk: Path) -> Iterator[Path]:
    yield from (jdk / part for part in ("bin", "conf", "jmods", "jre", "lib", "release"))
    # Debian keeps a JDK's settings in /etc, behind links. Those for remote management can hold passwords.
    files = (path for part in ("conf", "lib", "jre") for path in (jdk / part).rglob("*"))
    yield from (path.resolve() for path in files if path.is_symlink() and path.parent.name != "management")
