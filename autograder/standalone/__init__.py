"""Grading one submission with no gradebook: `mlgrader score`, and Gradescope."""
