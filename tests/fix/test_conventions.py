"""What is read from a project: its commit style, its check command and its round numbers."""

import pytest

from assay.fix.check_command import check_command
from assay.fix.commit_style import styled_subject
from assay.fix.log import next_round_number
from assay.settings.schema import Settings


@pytest.mark.parametrize(
    ("recent", "subject"),
    [
        ([], "Address review findings"),
        (["feat(ui)!: add x", "chore: bump", "Tidy"], "fix: address review findings"),
        (["[ACME-1] Add x", "[ACME-2] Drop y"], "[ACME-9] Address review findings"),
        (["ACME-1: feat: 카드 분리"], "ACME-9: fix: 리뷰 지적 사항 반영"),
        (["✨ [ACME-1] Add x", "♻️ [ACME-1] Split y"], "🐛 [ACME-9] Address review findings"),
        ([":sparkles: add x"], ":bug: address review findings"),
        (["UTF-8 names work", "Add x", "Drop y"], "Address review findings"),
    ],
)
def test_the_subject_follows_the_commonest_style(recent, subject):
    assert styled_subject(recent, "fix", "ACME-9") == subject


@pytest.mark.parametrize(
    ("files", "command"),
    [
        (
            {"package.json": '\ufeff{"scripts": {"test": "a", "typecheck": "b"}}', "pnpm-lock.yaml": ""},
            "pnpm run typecheck",
        ),
        ({"package.json": '{"scripts": {"test": "echo no test specified"}}'}, None),
        ({"package.json": "[", "go.mod": "module x\r\n"}, "go vet ./..."),
        ({"Makefile": "check := 1\ntest: a\n"}, "make test"),
        ({"pyproject.toml": "[tool.pytest.ini_options]\n"}, "pytest -q"),
    ],
)
def test_the_check_is_detected_unless_it_is_set(repo, files, command):
    repo.write(files)
    assert check_command(repo.path, Settings()) == command
    assert check_command(repo.path, Settings(check_command="")) is None


@pytest.mark.parametrize(
    ("fixed", "command"),
    [
        (["web/app/src/a.js", "web/app/b.js"], 'cd "./web/app" && pnpm run test'),
        (["web/app/a.js", "my api/a.go"], 'cd "./my api" && go vet ./... && cd "../web/app" && pnpm run test'),
        (["web/a.js", "README.md"], None),
        (["$(id)/a.go"], None),
    ],
)
def test_without_a_check_at_the_root_the_nearest_packages_give_theirs(repo, fixed, command):
    repo.write({"web/app/package.json": '{"scripts": {"test": "a"}}', "web/pnpm-lock.yaml": ""})
    repo.write({"my api/go.mod": "module x\n", "$(id)/go.mod": "module y\n"})
    assert check_command(repo.path, Settings(), fixed) == command
    repo.write({"Makefile": "check:\n"})
    assert check_command(repo.path, Settings(), fixed) == "make check"


def test_only_a_rounds_own_heading_counts():
    document = "# Round-trip: Round 8\n### 1. It fails in round 7\n```\n## Round 9\n```\n## 🔧 ROUND 2\n"
    assert next_round_number(document) == 3
