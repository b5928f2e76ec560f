import subprocess
import sysconfig

import yaml

from tests.support.action import ROOT


def test_the_pre_commit_hook_reviews_only_what_is_being_committed(repo):
    (hook,) = yaml.safe_load((ROOT / ".pre-commit-hooks.yaml").read_text())
    repo.commit({"a.py": "x = 1\n"})
    script = repo.path / ".git" / "hooks" / "pre-commit"
    script.write_text(f"#!/bin/sh\nexec {sysconfig.get_path('scripts')}/{hook['entry']} {' '.join(hook['args'])}\n")
    script.chmod(0o755)

    def commit_all(text):
        repo.write({"a.py": text, "untracked.py": "y = unknown\n"})
        return subprocess.run(["git", "commit", "-qam", "Edit"], cwd=repo.path, capture_output=True).returncode

    assert (commit_all("x = missing\n"), commit_all("x = 2\n")) == (1, 0)


def test_init_installs_the_skill(repo, assay):
    assay("init", "--skill", "-C", repo.path)
    header = (repo.path / ".claude/skills/assay-review/SKILL.md").read_text().split("---")[1]
    assert yaml.safe_load(header)["name"] == "assay-review"
