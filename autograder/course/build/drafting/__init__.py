"""Draft judged exercises from the calls that an adopted assignment's tests make."""
