"""Choose what a release holds, clear its solutions, and search it for secrets."""
