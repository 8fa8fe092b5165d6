"""The reference implementation of every algorithm in the course: plain functions on arrays.

`X` is (n, p), one example a row. Training objectives are sums, risks are means, and the offset b
is never penalised. Bad input raises `ValueError`, and a solver that falls short `NotConverged`.
"""

from .inputs import NotConverged as NotConverged
from .least_squares import *  # noqa: F403
