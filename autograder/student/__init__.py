"""The front ends that students use: `pytest`, and a cell under each answer."""
