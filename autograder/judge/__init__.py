"""Decides what an answer earns. It never runs student code: it asks a `Student` to."""
