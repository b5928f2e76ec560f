"""Comparing a change's description with the change."""
