"""A class's submissions, from submitted/ to the gradebook and back out as scores and pages."""
