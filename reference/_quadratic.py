"""Convex quadratic programs, by Clarabel's interior-point method."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

import clarabel
import numpy as np
from scipy import sparse

from .inputs import Floats, NotConverged

# A tolerance that is too tight can stall the solver, so a looser one is the second try.
_QP_TOLERANCES = (1e-12, 1e-10, 1e-8)


class NoOptimum(Exception):
    """The solver has a proof that the program is infeasible, or unbounded."""


def qp_solutions(
    P: Any, q: Floats, A: Any, limits: Floats, equalities: int = 0
) -> Iterator[tuple[Floats, Floats]]:
    """Candidates (x, multipliers) for: minimise x'Px / 2 + q . x, subject to Ax <= limits.

    The first `equalities` rows hold with equality. The caller stops at the first candidate that
    it can prove optimal. Asking for one more than there are raises `NotConverged`.
    """
    program = sparse.csc_matrix(sparse.triu(P)), q, sparse.csc_matrix(A), limits
    cones = [clarabel.ZeroConeT(equalities), clarabel.NonnegativeConeT(len(limits) - equalities)]
    settings = clarabel.DefaultSettings()
    settings.verbose = False
    settings.max_threads = 1
    statuses = []
    for tolerance in _QP_TOLERANCES:
        settings.tol_gap_abs = settings.tol_gap_rel = settings.tol_feas = tolerance
        settings.tol_infeas_rel = tolerance
        solution = clarabel.DefaultSolver(*program, cones, settings).solve()
        statuses.append(str(solution.status))
        if statuses[-1] in ("PrimalInfeasible", "DualInfeasible"):
            raise NoOptimum(statuses[-1])
        if statuses[-1] in ("Solved", "AlmostSolved"):
            yield np.array(solution.x), np.array(solution.z)
    raise NotConverged(
        f"the duality gap did not close (the solver's statuses were {', '.join(statuses)}). "
        "Bring the features to one scale, or use a soft margin with a smaller C"
    )
