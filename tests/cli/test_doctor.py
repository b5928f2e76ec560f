def test_a_working_set_up(repo, assay):
    result = assay("doctor", "-C", repo.path)
    assert result.code == 0
    assert "ruff" in result.out


def test_a_missing_key_is_an_error(repo, assay):
    result = assay("doctor", "-C", repo.path, "--model", "anthropic:x")
    assert (result.code, "ANTHROPIC_API_KEY" in result.out) == (2, True)


def test_an_uncommitted_edit_to_the_settings_is_checked(repo, assay):
    repo.commit({".assay.toml": "max_nits = 1\n"})
    repo.write({".assay.toml": "max_nits = -1\n"})
    result = assay("doctor", "-C", repo.path)
    assert (result.code, ".assay.toml: `max_nits`" in result.out) == (2, True)
