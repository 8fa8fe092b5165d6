"""Term."""
