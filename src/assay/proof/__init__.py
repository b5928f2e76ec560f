"""Running reproductions in a sandbox."""
