"""Turn an nbgrader source folder into an assignment, with drafts of judged exercises."""
