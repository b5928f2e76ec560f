"""Pull requests: opening one, reading what was said on it, and posting a review."""
