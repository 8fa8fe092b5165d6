"""A warm fork server whose forks are confined and limited. See docs/security.md."""
