"""The review service and its diagnosis."""
