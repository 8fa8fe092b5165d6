"""Generalisation bounds, each with its inverse: the least sample that makes it small enough.

A *radius* bounds true error minus empirical error, with probability at least 1 - delta over a
sample of n. Everything is computed in logs, and n need not be whole. A sample size is the least
whole n at which the bound, as computed here, is at most epsilon. Beyond about 10^13, where floats
no longer tell n from n + 1, it is right to that many digits.
"""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Any, overload

import numpy as np
from numpy.typing import ArrayLike

from .capacity import log_growth_bound
from .inputs import Floats, as_array, as_non_negative, as_positive

__all__ = [
    "double_sample_bound",
    "finite_class_radius",
    "finite_class_sample_size",
    "growth_radius",
    "hoeffding_radius",
    "hoeffding_sample_size",
    "hoeffding_tail",
    "log_hoeffding_tail",
    "log_pac_tail",
    "minimise_structural_risk",
    "pac_error",
    "pac_sample_size",
    "vc_excess_risk",
    "vc_radius",
    "vc_sample_size",
]

_LARGEST_SAMPLE = 10**300


def log_pac_tail(n: float, epsilon: float) -> float:
    """-n epsilon, which bounds ln P(no error on n examples) for a true error above epsilon."""
    return -as_positive(n, "n") * as_non_negative(epsilon, "epsilon")


def pac_error(n: float, delta: float) -> float:
    """ln(1 / delta) / n, the least epsilon with exp(-n epsilon) <= delta.

    It is a guarantee for one hypothesis, fixed before the sample, that makes no error on it.
    """
    return _log_inverse(delta) / as_positive(n, "n")


def pac_sample_size(epsilon: float, delta: float) -> int:
    """The least n with `pac_error` <= epsilon: ceil(ln(1 / delta) / epsilon)."""
    return _least_sample(lambda n: pac_error(n, delta), epsilon)


def log_hoeffding_tail(n: float, epsilon: float, widths: ArrayLike = 1.0) -> float:
    """ln 2 - 2 n^2 epsilon^2 / sum_i width_i^2, with one width for all n variables or one each."""
    n, epsilon = as_positive(n, "n"), as_non_negative(epsilon, "epsilon")
    widths = as_array(widths, "widths", *([int(n)] if np.ndim(widths) else []))
    if widths.min() < 0 or widths.max() == 0:
        raise ValueError("widths must be at least 0, and not all 0")
    return math.log(2) - 2 * n * epsilon**2 / float(np.mean(widths**2))


def hoeffding_tail(n: float, epsilon: float, widths: ArrayLike = 1.0) -> float:
    """2 exp(-2 n^2 epsilon^2 / sum_i width_i^2), which is not capped at 1.

    It bounds P(|mean - E mean| >= epsilon) for independent variables in intervals of these widths.
    """
    return math.exp(log_hoeffding_tail(n, epsilon, widths))


def hoeffding_radius(n: float, delta: float) -> float:
    """sqrt(ln(2 / delta) / (2n)), in both directions, for one hypothesis fixed in advance."""
    return finite_class_radius(n, 1, delta)


def hoeffding_sample_size(epsilon: float, delta: float) -> int:
    """The least n with `hoeffding_radius` <= epsilon: ceil(ln(2 / delta) / (2 epsilon^2))."""
    return finite_class_sample_size(epsilon, 1, delta)


def finite_class_radius(n: float, size: int, delta: float) -> float:
    """sqrt(ln(2 size / delta) / (2n)), in both directions, for all `size` hypotheses at once."""
    if not 1 <= size < math.inf:
        raise ValueError(f"size must be finite and at least 1, not {size}")
    log_ratio = math.log(2) + math.log(size) + _log_inverse(delta)
    return math.sqrt(log_ratio / (2 * as_positive(n, "n")))


def finite_class_sample_size(epsilon: float, size: int, delta: float) -> int:
    """The least n with `finite_class_radius` <= epsilon."""
    return _least_sample(lambda n: finite_class_radius(n, size, delta), epsilon)


def double_sample_bound(n: float, epsilons: ArrayLike, ghost_gaps: ArrayLike) -> Floats:
    """For each epsilon, min(1, 2 P(ghost gap >= epsilon / 2)) if n epsilon^2 >= 2, and 1 if not.

    It bounds P(sup_h (Err - Err_n) >= epsilon). The probability is a share of `ghost_gaps`, which
    are draws of sup_h (Err'_n - Err_n), with Err'_n measured on a second sample of n.
    """
    epsilons = as_array(epsilons, "epsilons", None)
    if epsilons.min() < 0:
        raise ValueError("epsilons must be at least 0")
    gaps = np.sort(as_array(ghost_gaps, "ghost_gaps", None))
    share = (len(gaps) - np.searchsorted(gaps, epsilons / 2)) / len(gaps)
    return np.where(as_positive(n, "n") * epsilons**2 >= 2, np.minimum(1, 2 * share), 1.0)


def growth_radius(n: float, log_growth: float, delta: float) -> float:
    """2 sqrt(2 (ln S(2n) + ln(2 / delta)) / n), for a whole class with ln S(2n) <= `log_growth`.

    It solves 2 S(2n) exp(-n epsilon^2 / 8) = delta, and always meets the double sample's condition.
    """
    log_ratio = as_non_negative(log_growth, "log_growth") + math.log(2) + _log_inverse(delta)
    return 2 * math.sqrt(2 * log_ratio / as_positive(n, "n"))


@overload
def vc_radius(n: float, d: float, delta: float) -> float: ...
@overload
def vc_radius(n: ArrayLike, d: ArrayLike, delta: ArrayLike) -> float | Floats: ...
def vc_radius(n: Any, d: Any, delta: Any) -> float | Floats:
    """`growth_radius` for VC dimension d, with `log_growth_bound`(2n, d) for ln S(2n).

    Arrays broadcast.
    """
    if np.ndim(n) or np.ndim(d) or np.ndim(delta):
        return np.asarray(np.vectorize(vc_radius)(n, d, delta))
    return growth_radius(n, log_growth_bound(2 * as_positive(n, "n"), d), delta)


def vc_sample_size(epsilon: float, d: float, delta: float) -> int:
    """The least n with `vc_radius` <= epsilon."""
    # The radius falls as n grows, but for one step up where 2n passes d and the formula changes.
    # Before the step it is above 3, so only an epsilon that says nothing is ever met there.
    step = max(1, int(as_non_negative(d, "d") // 2))
    return _least_sample(lambda n: vc_radius(n, d, delta), epsilon, first_try=step)


def vc_excess_risk(n: float, d: float, delta: float) -> float:
    """`vc_radius`(n, d, delta / 2) + `hoeffding_radius`(n, delta / 2), of order sqrt(d ln n / n).

    It bounds how far the empirical risk minimiser's true error is above the least in its class.
    """
    half = _as_delta(delta) / 2
    return vc_radius(n, d, half) + hoeffding_radius(n, half)


def minimise_structural_risk(
    errors: ArrayLike, dimensions: ArrayLike, n: float, delta: float
) -> tuple[int, float]:
    """The k that minimises errors[k] + `vc_radius`(n, dimensions[k], delta / K), and that minimum.

    Each of the K classes gets an equal share of delta, so the minimum bounds the chosen true error.
    """
    errors = as_array(errors, "errors", None)
    if errors.min() < 0 or errors.max() > 1:
        raise ValueError("errors must be between 0 and 1")
    dimensions = as_array(dimensions, "dimensions", len(errors))
    bounds = errors + vc_radius(n, dimensions, _as_delta(delta) / len(errors))
    return int(bounds.argmin()), float(bounds.min())


def _least_sample(bound: Callable[[int], float], epsilon: float, first_try: int = 1) -> int:
    """Double, then bisect. Rounding up a closed form is off by one when epsilon is a bound(n)."""
    epsilon = as_positive(epsilon, "epsilon")
    too_few, enough = 0, first_try
    while bound(enough) > epsilon:
        too_few, enough = enough, 2 * enough
        if enough > _LARGEST_SAMPLE:
            raise ValueError(f"epsilon = {epsilon} needs too many examples for a float to count")
    while enough - too_few > 1:
        middle = (too_few + enough) // 2
        too_few, enough = (middle, enough) if bound(middle) > epsilon else (too_few, middle)
    return enough


def _log_inverse(delta: float) -> float:
    return -math.log(_as_delta(delta))


def _as_delta(delta: float) -> float:
    if not 0 < delta < 1:
        raise ValueError(f"delta must be above 0 and below 1, not {delta}")
    return float(delta)
