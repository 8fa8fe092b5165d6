"""neighbours"""

__all__: list[str] = []
