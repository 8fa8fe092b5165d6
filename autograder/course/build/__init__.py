"""From an author's files to a release: `init`, `new`, `build`, `verify` and the demo."""
