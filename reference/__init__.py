"""The reference implementation of every algorithm in the course: plain functions on data.

`X` is (n, p), one example a row. Training objectives are sums, risks are means, and the offset b
is never penalised. Bad input raises `ValueError`, and a solver that falls short `NotConverged`.
"""

from .bayes import *  # noqa: F403
from .bounds import *  # noqa: F403
from .capacity import *  # noqa: F403
from .diagnosis import *  # noqa: F403
from .inputs import NotConverged as NotConverged
from .kernels import *  # noqa: F403
from .least_squares import *  # noqa: F403
from .logistic import *  # noqa: F403
from .model_selection import *  # noqa: F403
from .neighbours import *  # noqa: F403
from .records import *  # noqa: F403
from .svm import *  # noqa: F403
