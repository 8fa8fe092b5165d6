import numpy as np
import pandas as pd

import reference
from autograder.authoring import Exercise

best = Exercise(reference.best_settings, points=1)


def errors_with_least_at(rng, cells):
    """A table with increasing labels, whose least error is at each (row, column) of `cells`."""
    values = rng.integers(4, 30, (4, 5)) / 100
    values[tuple(np.transpose(cells))] = 0.03
    sigmas, lams = (np.cumsum(rng.integers(1, 9, n)) for n in values.shape)
    return pd.DataFrame(values, sigmas + 4.5, lams / 16)


@best.case(weight=2)
def one_winner(rng):
    """One entry is less than all the others."""
    return (errors_with_least_at(rng, [(rng.integers(3), rng.integers(4))]),)


@best.case
def ties(rng):
    """Four entries tie, in two rows."""
    return (errors_with_least_at(rng, [(0, 1), (0, 4), (2, 0), (2, 2)]),)


@best.case(hidden=True)
def ties_in_no_order(rng):
    """Ties, in a table whose labels are in no order."""
    errors = errors_with_least_at(rng, [(0, 4), (1, 0), (2, 0), (2, 1), (2, 3)])
    return (errors.iloc[[1, 2, 3, 0], [1, 3, 4, 2, 0]],)


@best.solution
def by_sorting(errors):
    return errors.stack().sort_index(ascending=False).idxmin()


def winners(errors):
    return [pair for pair, error in errors.stack().items() if error == errors.min().min()]


@best.mistake
def first_winner(errors):
    """In a tie you take the first winner in the table. Take the largest sigma, and then the largest
    lam."""
    return winners(errors)[0]


@best.mistake
def last_winner(errors):
    """In a tie you take the last winner in the table, but its labels may be in any order."""
    return winners(errors)[-1]


@best.mistake
def lam_first(errors):
    """In a tie you take the largest lam first. The largest sigma comes first."""
    return max(winners(errors), key=lambda pair: pair[::-1])


@best.mistake
def swapped(errors):
    """You return (lam, sigma). Return (sigma, lam)."""
    return reference.best_settings(errors)[::-1]
