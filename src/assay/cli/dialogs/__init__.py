"""Where a command stops to show something to a person and ask."""
