"""Talking on a pull request: commands, answers and objections."""
