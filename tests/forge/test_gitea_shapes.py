import subprocess
import tempfile

from hypothesis import given, settings
from hypothesis import strategies as st

from assay.forge.gitea.shapes import parse_diff
from tests.support.repo import Repo

NAMES = st.text(' "\\\t\nab글', min_size=1, max_size=6)
LINES = st.lists(st.sampled_from(["x", "diff --git a/x b/x", "@@ -1 +1 @@", "rename from a", "Binary files x"]))


@settings(max_examples=15)
@given(st.dictionaries(NAMES, LINES, min_size=1, max_size=5), st.booleans())
def test_any_name_and_content_survive_gits_diff(files, quoted):
    with tempfile.TemporaryDirectory() as folder:
        commits = Repo(folder).branch({}, {name: "\n".join(lines) for name, lines in files.items()})
        diff = subprocess.check_output(["git", "-c", f"core.quotePath={quoted}", "diff", *commits], cwd=folder)
    assert {file.path: list(file.added.values()) for file in parse_diff(diff)} == files
