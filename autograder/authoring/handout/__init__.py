"""From the notebooks and modules that an author writes to nbgrader's source notebooks."""
