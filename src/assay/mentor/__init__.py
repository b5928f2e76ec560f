"""Review documents and author profiles."""
