"""Results as pages and files. Whatever a student wrote stays text in each of them."""
