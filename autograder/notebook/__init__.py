"""A saved notebook, read and laid against its handout. Nothing here runs code."""
