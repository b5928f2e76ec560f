"""`assay review --fix`: review, prove, fix, and verify the fixes, in rounds."""
