"""Git, diffs and the masking of secrets."""
