"""Separating hyperplanes: the perceptron, a linear program, and the SVM, primal and dual.

Labels are -1 and +1. An example's functional margin is y_i (w . x_i + b). The duals take a Gram
matrix K, so they serve every kernel. Each SVM proves its answer by its duality gap.
"""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy import linalg, optimize, sparse

from ._quadratic import NoOptimum, qp_solutions
from .inputs import Floats, NotConverged, as_array, as_count, as_positive, as_vector

__all__ = [
    "NotSeparable",
    "canonical_form",
    "fit_hard_margin_dual",
    "fit_hard_margin_primal",
    "fit_perceptron",
    "fit_svm_dual",
    "fit_svm_primal",
    "geometric_margin",
    "hyperplane_from_dual",
    "kkt_violations",
    "lagrangian_bound",
    "separate_by_lp",
    "svm_dual_objective",
    "svm_duality_gap",
    "svm_offset",
    "svm_primal_objective",
    "svm_slacks",
]

# The largest duality gap that a fit may have, relative to its objective.
_SVM_GAP = 1e-9
# A multiplier this near to a bound, relative to the largest one or to C, is at the bound.
_AT_BOUND = 1e-6
_NO_HARD_MARGIN = "no hyperplane separates the classes by more than rounding: use a soft margin"


class NotSeparable(ValueError):
    """A hard margin was asked for, and there is none."""


def fit_perceptron(X: ArrayLike, y: ArrayLike, epochs: int) -> tuple[Floats, float]:
    """From (0, 0), pass over the rows in order: if y_i (w . x_i + b) <= 0, add y_i (x_i, 1)."""
    X, y = _as_labelled(X, y)
    steps = _signed_rows(X, y)
    theta = np.zeros(steps.shape[1])
    for _ in range(as_count(epochs, "epochs", 0)):
        is_settled = True
        for step in steps:
            if step @ theta <= 0:
                theta += step
                is_settled = False
        if is_settled:
            break
    return theta[:-1], float(theta[-1])


def separate_by_lp(X: ArrayLike, y: ArrayLike) -> tuple[Floats, float, float]:
    """The (w, b, delta) that maximise delta, with y_i (w . x_i + b) >= delta and |w_j| <= 1.

    delta is 0 if no hyperplane separates the classes.
    """
    X, y = _as_labelled(X, y)
    _require_both_classes(y)
    unit, centre, radius = _in_unit_ball(X)
    n, p = X.shape
    result = optimize.linprog(
        np.append(np.zeros(p + 1), -1),
        A_ub=np.column_stack([-_signed_rows(unit, y), np.ones(n)]),
        b_ub=np.zeros(n),
        bounds=[(-1, 1)] * p + [(None, None)] * 2,
    )
    if result.x is None or not result.success:
        raise NotConverged(f"the linear program was not solved: {result.message}")
    w, (b, delta) = result.x[:p], radius * result.x[p:]
    return w, float(b - centre @ w), max(0.0, float(delta))


def geometric_margin(X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float) -> float:
    """min_i y_i (w . x_i + b) / |w|, which is negative if an example is on the wrong side."""
    margins = _functional_margins(X, y, w, b)
    if not np.any(w):
        raise ValueError("w must not be 0, which defines no hyperplane")
    return float(margins.min() / np.linalg.norm(np.asarray(w, dtype=float)))


def canonical_form(X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float) -> tuple[Floats, float]:
    """(w, b) / min_i y_i (w . x_i + b): the same hyperplane, with least functional margin 1."""
    least = _functional_margins(X, y, w, b).min()
    if least <= 0:
        raise ValueError("only a hyperplane that separates the classes has a canonical form")
    return np.ravel(w) / least, float(np.squeeze(b) / least)


def lagrangian_bound(f: ArrayLike, g: ArrayLike, multipliers: ArrayLike) -> float:
    """max_a min_x f(x) - a g(x), over values of f and g at finitely many x, and multipliers a.

    It is at most the least f(x) with g(x) >= 0.
    """
    f, a = as_array(f, "f", None), as_array(multipliers, "multipliers", None)
    if a.min() < 0:
        raise ValueError("multipliers must be at least 0")
    return float((f - np.outer(a, as_array(g, "g", len(f)))).min(axis=1).max())


def svm_slacks(X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float) -> Floats:
    """xi_i = max(0, 1 - y_i (w . x_i + b)), the hinge losses"""
    return np.maximum(0, 1 - _functional_margins(X, y, w, b))


def svm_primal_objective(X: Floats, y: Floats, C: float, w: Floats, b: float) -> float:
    """|w|^2 / 2 + C sum_i max(0, 1 - y_i (w . x_i + b))"""
    return float(w @ w / 2 + C * np.maximum(0, 1 - y * (X @ w + b)).sum())


def svm_dual_objective(K: Floats, y: Floats, alpha: Floats) -> float:
    """W(alpha) = sum_i alpha_i - (alpha y)' K (alpha y) / 2"""
    return float(alpha.sum() - (alpha * y) @ K @ (alpha * y) / 2)


def svm_duality_gap(K: ArrayLike, y: ArrayLike, alpha: ArrayLike, b: float, C: float) -> float:
    """The primal objective at w = sum_i alpha_i y_i x_i and b, less W(alpha).

    For a feasible alpha, neither objective is further than this from the optimum.
    """
    K, y, alpha = _as_dual_point(K, y, alpha)
    scores = K @ (alpha * y)
    hinge = np.maximum(0, 1 - y * (scores + as_array(b, "b"))).sum()
    return float((alpha * y) @ scores + as_positive(C, "C") * hinge - alpha.sum())


def fit_hard_margin_primal(X: ArrayLike, y: ArrayLike) -> tuple[Floats, float]:
    """The (w, b) that minimises |w|^2 / 2, with y_i (w . x_i + b) >= 1. May raise NotSeparable."""
    return _solve_primal(*_as_labelled(X, y), np.inf)


def fit_svm_primal(X: ArrayLike, y: ArrayLike, C: float) -> tuple[Floats, float]:
    """The (w, b) that minimises `svm_primal_objective`. Of an interval of b, the midpoint."""
    return _solve_primal(*_as_labelled(X, y), as_positive(C, "C"))


def fit_hard_margin_dual(K: ArrayLike, y: ArrayLike) -> Floats:
    """An alpha >= 0 that maximises W(alpha), with alpha . y = 0. May raise NotSeparable."""
    return _solve_dual(*_as_gram(K, y), np.inf)


def fit_svm_dual(K: ArrayLike, y: ArrayLike, C: float) -> Floats:
    """An alpha that maximises W(alpha), with 0 <= alpha_i <= C and alpha . y = 0.

    K must be positive semi-definite on the vectors that sum to 0, which makes W concave there.
    """
    return _solve_dual(*_as_gram(K, y), as_positive(C, "C"))


def hyperplane_from_dual(
    X: ArrayLike, y: ArrayLike, alpha: ArrayLike
) -> tuple[Floats, float, NDArray[np.bool_]]:
    """w = sum_i alpha_i y_i x_i, b as in `svm_offset`, and which rows have alpha_i > 0.

    Those are the support vectors. A row can lie on the margin and not be one.
    """
    X, y = _as_labelled(X, y)
    _require_both_classes(y)
    alpha = as_array(alpha, "alpha", len(y))
    w = X.T @ (alpha * y)
    return w, _best_offset(X @ w, y), alpha > _AT_BOUND * alpha.max()


def svm_offset(K: ArrayLike, y: ArrayLike, alpha: ArrayLike, C: float) -> float:
    """The b that minimises sum_i max(0, 1 - y_i (s_i + b)), with the scores s = K (alpha y).

    At an optimal alpha this is y_i - s_i for any i with 0 < alpha_i < C. With no such i, a whole
    interval is optimal, and this is its midpoint.
    """
    K, y, alpha = _as_dual_point(K, y, alpha)
    _require_both_classes(y)
    if np.abs(alpha / as_positive(C, "C") - 0.5).max() > 0.51:
        raise ValueError("alpha must lie between 0 and C")
    return _best_offset(K @ (alpha * y), y)


def kkt_violations(K: ArrayLike, y: ArrayLike, alpha: ArrayLike, b: float, C: float) -> Floats:
    """How far each functional margin m_i is from what its multiplier requires.

    That is m_i >= 1 if alpha_i = 0, m_i = 1 if 0 < alpha_i < C, and m_i <= 1 if alpha_i = C.
    """
    K, y, alpha = _as_dual_point(K, y, alpha)
    share = alpha / as_positive(C, "C")
    excess = y * (K @ (alpha * y) + as_array(b, "b")) - 1
    too_far = np.where(share > _AT_BOUND, np.maximum(excess, 0), 0)
    too_near = np.where(share < 1 - _AT_BOUND, np.maximum(-excess, 0), 0)
    return too_far + too_near


def _signed_rows(X: Floats, y: Floats) -> Floats:
    """The rows y_i (x_i, 1), whose products with (w, b) are the functional margins."""
    return np.column_stack([y[:, None] * X, y])


def _best_offset(scores: Floats, y: Floats) -> float:
    """The hinge sum has slope -n_+ far to the left, and gains 1 at each kink y_i - s_i."""
    positives = np.count_nonzero(y > 0)
    return float(np.sort(y - scores)[positives - 1 : positives + 1].mean())


def _solve_primal(X: Floats, y: Floats, C: float) -> tuple[Floats, float]:
    """The program in (w, b, xi), or in (w, b) alone if C is infinite."""
    _require_both_classes(y)
    unit, _, radius = _in_unit_ball(X)
    C *= radius**2
    (n, p), slacks = X.shape, len(y) if np.isfinite(C) else 0
    weight = min(C, 1)
    P = sparse.diags(np.concatenate([np.ones(p), np.zeros(1 + slacks)]) / weight)
    q = np.concatenate([np.zeros(p + 1), np.full(slacks, C / weight)])
    margins = sparse.hstack([sparse.csr_matrix(_signed_rows(unit, y)), sparse.eye(n, slacks)])
    rows = sparse.vstack([margins, sparse.eye(slacks, len(q), p + 1)]) if slacks else margins
    solutions = qp_solutions(P, q, -rows, np.append(-np.ones(n), np.zeros(slacks)))
    while True:
        try:
            x, multipliers = next(solutions)
        except NoOptimum as proof:
            raise _without_optimum(C) from proof
        w, alpha = x[:p], np.clip(weight * multipliers[:n], 0, C)
        upper, stretch = _upper_bound(float(w @ w), unit @ w, y, C)
        signed = _balanced(alpha, y) * y
        lower = signed @ y - np.sum((unit.T @ signed) ** 2) / 2
        if upper - lower <= _SVM_GAP * lower:
            w = w * stretch / radius
            return w, _best_offset(X @ w, y)


def _solve_dual(K: Floats, y: Floats, C: float) -> Floats:
    """The program in alpha, with no upper limits if C is infinite."""
    _require_both_classes(y)
    K, size = _centred_gram(K)
    C_unit, n = C * size, len(y)
    weight, ceilings = min(C_unit, 1), n if np.isfinite(C) else 0
    rows = sparse.vstack([sparse.csr_matrix(y), -sparse.eye(n), sparse.eye(ceilings, n)])
    limits = np.append(np.zeros(n + 1), np.full(ceilings, C_unit / weight))
    solutions = qp_solutions(weight * K * np.outer(y, y), -np.ones(n), rows, limits, equalities=1)
    while True:
        try:
            interior = np.clip(weight * next(solutions)[0], 0, C_unit)
        except NoOptimum as proof:
            raise _without_optimum(C) from proof
        for alpha in (_polished(K, y, interior, C_unit), interior):
            signed = _balanced(alpha, y) * y
            scores = K @ signed
            upper, _ = _upper_bound(float(signed @ scores), scores, y, C_unit)
            lower = signed @ y - signed @ scores / 2
            if upper - lower <= _SVM_GAP * lower and abs(alpha @ y) <= _SVM_GAP * lower:
                return np.where(alpha == C_unit, C, alpha / size)


def _polished(K: Floats, y: Floats, alpha: Floats, C: float) -> Floats:
    """Put on its bound each multiplier that was heading there, and solve m_i = 1 for the rest.

    An interior-point method only approaches the bounds, and support vectors are read from them.
    """
    scores = K @ (alpha * y)
    b, largest = _best_offset(scores, y), alpha.max()
    pull = largest * (1 - y * (scores + b))
    at_zero, at_top = alpha + pull < 0, alpha + pull > C
    alpha = np.where(at_zero, 0, np.where(at_top, C, alpha))
    free = np.flatnonzero(~at_zero & ~at_top)
    system = np.ones((free.size + 1, free.size + 1))
    system[:-1, :-1], system[-1, -1] = K[np.ix_(free, free)], 0
    residual = np.append(y[free] - K[free] @ (alpha * y) - b, -alpha @ y)
    # Repeated rows make the system singular. The shortest step stays nearest to the interior.
    step = linalg.lstsq(system, residual, cond=1e-12, lapack_driver="gelsy")[0]
    alpha[free] += y[free] * step[:-1]
    return np.where(alpha < 1e-13 * largest, 0, np.minimum(alpha, C))


def _upper_bound(squared_norm: float, scores: Floats, y: Floats, C: float) -> tuple[float, float]:
    """A primal objective that can be reached along w, and the multiple of w that reaches it.

    Stretching w until no slack is left stops a large C from magnifying rounding error.
    """
    hinge = np.maximum(0, 1 - y * (scores + _best_offset(scores, y))).sum()
    bounds = [(squared_norm / 2 + (C * hinge if hinge else 0), 1.0)]
    if (least := (scores[y > 0].min() - scores[y < 0].max()) / 2) > 0:
        bounds.append((squared_norm / least**2 / 2, 1 / least))
    return min(bounds)


def _balanced(alpha: Floats, y: Floats) -> Floats:
    """Shrink the heavier class until alpha . y = 0, without which W is no lower bound."""
    positive, negative = alpha[y > 0].sum(), alpha[y < 0].sum()
    if positive == negative:
        return alpha
    heavier = (y > 0) == (positive > negative)
    return np.where(heavier, alpha * min(positive, negative) / max(positive, negative), alpha)


def _without_optimum(C: float) -> Exception:
    if np.isinf(C):
        return NotSeparable(_NO_HARD_MARGIN)
    return NotConverged("C is so large that the solver took it for a hard margin: use a smaller C")


def _in_unit_ball(X: Floats) -> tuple[Floats, Floats, float]:
    """(X - centre) / radius, with both. The solvers' tolerances assume numbers near 1."""
    centre = X.mean(axis=0)
    radius = float(np.linalg.norm(X - centre, axis=1).max()) if np.ptp(X, axis=0).any() else 1.0
    return (X - centre) / radius, centre, radius


def _centred_gram(K: Floats) -> tuple[Floats, float]:
    """What `_in_unit_ball` does, in feature space: the new Gram matrix, and the squared radius.

    Where alpha . y = 0, centring does not change W.
    """
    rounding = 16 * len(K) * np.finfo(float).eps * np.abs(K).max()
    means = K.mean(axis=0)
    K = K - means - means[:, None] + means.mean()
    size = float(np.abs(K).max())
    if size <= rounding:
        return np.zeros_like(K), 1.0
    try:
        np.linalg.cholesky(K + (rounding + 1e-10 * size) * np.eye(len(K)))
    except np.linalg.LinAlgError:
        raise ValueError(
            "K is not positive semi-definite, so the dual is not concave and a solver may stop "
            "at a local maximum. Use a kernel that passes Mercer's test"
        ) from None
    return K / size, size


def _functional_margins(X: ArrayLike, y: ArrayLike, w: ArrayLike, b: float) -> Floats:
    X, y = _as_labelled(X, y)
    return y * (X @ as_vector(w, "w", X.shape[1]) + as_vector(b, "b", 1))


def _as_labelled(X: ArrayLike, y: ArrayLike, name: str = "X") -> tuple[Floats, Floats]:
    X = as_array(X, name, None, None)
    y = as_vector(y, "y", len(X))
    if (np.abs(y) != 1).any():
        raise ValueError("y must hold only the labels -1 and +1")
    return X, y


def _as_gram(K: ArrayLike, y: ArrayLike) -> tuple[Floats, Floats]:
    K, y = _as_labelled(K, y, "K")
    if K.shape[0] != K.shape[1] or np.abs(K - K.T).max() > 1e-9 * np.abs(K).max():
        raise ValueError("K must be a square, symmetric matrix")
    return (K + K.T) / 2, y


def _as_dual_point(K: ArrayLike, y: ArrayLike, alpha: ArrayLike) -> tuple[Floats, Floats, Floats]:
    K, y = _as_gram(K, y)
    return K, y, as_vector(alpha, "alpha", len(y))


def _require_both_classes(y: Floats) -> None:
    if y.min() == y.max():
        raise ValueError("y must hold both classes: one class alone has no margin to maximise")
