"""Small drives, and helpers for drives. Their source is copied to where student code runs."""
