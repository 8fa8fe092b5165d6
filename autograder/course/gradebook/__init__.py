"""The database: nbgrader's tables and ours, read and written as typed rows."""
