"""Fix-forward: applying findings to a checkout, checking the result and committing it."""
