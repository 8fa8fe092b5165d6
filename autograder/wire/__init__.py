"""The data that may cross the boundary between student code and the grader."""
