"""Review documents, author profiles, fix-forward and managed rounds."""
