"""The exercises of capstone, one in each file. files.py makes the data that students get."""
