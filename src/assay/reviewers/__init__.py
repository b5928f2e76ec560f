"""Personas, casting, prompts and the judge."""
