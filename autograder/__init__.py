"""The grader. docs/architecture.md says what each package does."""
