"""The assignments that `mlgrader init` copies into a course, one folder each."""
