"""GitHub's published schemas: fetched from npm once, cut down to what the double serves, and kept in .tools."""

import fcntl
import hashlib
import json
import re
import subprocess
import tarfile
from functools import cache

import graphql

from tests.support.github.routing import ROUTES
from tests.support.programs import TOOLS

FOLDER = TOOLS / "github-schemas"
OPENAPI = "@octokit/openapi@24.0.0", "package/generated/api.github.com.json"
GRAPHQL = "@octokit/graphql-schema@16.0.0", "package/schema.graphql"
# The whole GraphQL schema takes over a second to load. These types stay, with their connections and every field
# that leads to one of them.
TYPES = """Query Mutation Node Actor User Bot Organization Mannequin RepositoryOwner Repository PullRequest Issue
IssueComment IssueOrPullRequest Label Comment Commit PullRequestCommit PullRequestChangedFile PullRequestReview
PullRequestReviewThread PullRequestReviewComment PageInfo RateLimit ReactionGroup ReactingUserConnection
ResolveReviewThreadPayload UnresolveReviewThreadPayload AddPullRequestReviewThreadReplyPayload
"""


@cache
def trimmed(kind):
    """The cached file. Its name changes with whatever decides its content."""
    recipe = (OPENAPI, sorted((r.method, r.template) for r in ROUTES)) if kind == "json" else (GRAPHQL, TYPES)
    return FOLDER / f"{hashlib.sha256(repr(recipe).encode()).hexdigest()[:16]}.{kind}"


def installed():
    return trimmed("json").exists() and trimmed("graphql").exists()


def install(npm="npm"):
    if installed():
        return
    FOLDER.mkdir(parents=True, exist_ok=True)
    with (FOLDER / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        for kind, source, trim in [("json", OPENAPI, _trim_openapi), ("graphql", GRAPHQL, _trim_graphql)]:
            if not trimmed(kind).exists():
                (FOLDER / "partial").write_text(trim(_download(npm, *source)), encoding="utf-8")
                (FOLDER / "partial").replace(trimmed(kind))


def _download(npm, package, member):
    done = subprocess.run([npm, "pack", "--silent", package], cwd=FOLDER, capture_output=True, text=True)
    if done.returncode:
        raise RuntimeError(f"`npm pack {package}` failed: {done.stderr}")
    archive = FOLDER / done.stdout.strip()
    with tarfile.open(archive, "r|gz") as tar:
        text = next(tar.extractfile(entry).read() for entry in tar if entry.name == member).decode()
    archive.unlink()
    return text


def _trim_openapi(text):
    whole = json.loads(text)
    operations = {f"{r.method} {r.template}": whole["paths"][r.template][r.method.lower()] for r in ROUTES}
    components, pending = {}, [operations]
    while pending:
        for kind, name in re.findall(r'"#/components/(\w+)/([^"]+)"', json.dumps(pending.pop())):
            reference = f"#/components/{kind}/{name}"
            if kind != "examples" and reference not in components:
                components[reference] = whole["components"][kind][name]
                pending.append(components[reference])
    return json.dumps({"operations": operations, "components": components})


def _trim_graphql(text):
    types = graphql.build_schema(text, assume_valid=True, no_location=True).type_map
    kept = {name + suffix for name in TYPES.split() for suffix in ("", "Connection", "Edge")} & set(types)
    lines, pending = [], sorted(kept)

    def member(name, field):
        """Its declaration. The scalars, enums and inputs that it names are queued."""
        named = graphql.get_named_type(field.type).name
        if named not in kept and named not in graphql.specified_scalar_types:
            kept.add(named)
            pending.append(named)
        arguments = ", ".join(member(*argument) for argument in getattr(field, "args", {}).items())
        default = getattr(field.ast_node, "default_value", None)
        declaration = f"{name}({arguments})" if arguments else name
        return f"{declaration}: {field.type}" + (f" = {graphql.print_ast(default)}" if default else "")

    def stays(field):
        named = graphql.get_named_type(field.type)
        return named.name in kept or not graphql.is_composite_type(named)

    while pending:
        kind = types[pending.pop()]
        if graphql.is_scalar_type(kind):
            lines.append(f"scalar {kind}")
        elif graphql.is_enum_type(kind):
            lines.append(f"enum {kind} {{ {' '.join(kind.values)} }}")
        elif graphql.is_union_type(kind):
            lines.append(f"union {kind} = {' | '.join(t.name for t in kind.types if t.name in kept)}")
        else:
            word = "input" if graphql.is_input_type(kind) else "type" if graphql.is_object_type(kind) else "interface"
            parents = " & ".join(t.name for t in getattr(kind, "interfaces", []) if t.name in kept)
            fields = " ".join(member(name, field) for name, field in kind.fields.items() if stays(field))
            lines.append(f"{word} {kind} {f'implements {parents}' if parents else ''} {{ {fields} }}")
    return "\n".join(lines)
