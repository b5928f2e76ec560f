"""Managed rounds: one pass over a pull request and its review bots' comments, recorded in the review document."""
