"""logistic"""

__all__: list[str] = []
