"""`assay learn`: from the findings that a team dismissed to settings that a person can read, and commit or not."""
