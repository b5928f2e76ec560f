"""Tasks, and the routes that get them answered."""
