"""Submissions from a learning management system, and grades back to it."""
