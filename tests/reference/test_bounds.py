import math
from functools import partial

import mpmath
import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from scipy.stats import binom

import reference

seeds = st.integers(0, 2**32)
sizes = st.integers(1, 10**9)
dimensions = st.integers(1, 10**4)
deltas = st.floats(1e-12, 0.99)
errors = st.floats(0.01, 0.99)
close = partial(pytest.approx, rel=1e-12, abs=0)


@pytest.fixture(autouse=True, scope="module")
def fifty_digits():
    with mpmath.workdps(50):
        yield


def precise_vc_radius(n, d, delta):
    """With the growth bound itself and not its log, which mpmath has the range for."""
    growth = mpmath.mpf(2) ** (2 * n) if 2 * n <= d else (2 * mpmath.e * n / d) ** d
    return mpmath.sqrt(8 * mpmath.log(2 * growth / delta) / n)


def threshold_errors(rng, n, runs):
    """The true and empirical errors of 21 thresholds on 20 equal cells, with 20% label noise."""
    cells, cuts = np.arange(20), np.arange(21)[:, None]
    ones = np.where(cells >= 10, 0.8, 0.2)
    joint = np.append(1 - ones, ones) / 20
    wrong = np.hstack([cells >= cuts, cells < cuts])
    return wrong @ joint, rng.multinomial(n, joint, runs) @ wrong.T / n


@given(sizes, dimensions, deltas)
@example(10**9, 10**4, 5e-324)
@example(5, 10, 0.05)
def test_radii_match_mpmath(n, d, delta):
    precise = mpmath.mpf(delta)
    assert reference.pac_error(n, delta) == close(float(mpmath.log(1 / precise) / n))
    one, many = (mpmath.sqrt(mpmath.log(2 * size / precise) / (2 * n)) for size in (1, 3**d))
    assert reference.hoeffding_radius(n, delta) == close(float(one))
    assert reference.finite_class_radius(n, 3**d, delta) == close(float(many))
    assert reference.vc_radius(n, d, delta) == close(float(precise_vc_radius(n, d, precise)))


@given(seeds, st.integers(1, 50), errors)
def test_tails_match_mpmath(seed, n, epsilon):
    widths = np.random.default_rng(seed).uniform(0.5, 3, n)
    tail = 2 * mpmath.exp(-2 * (n * mpmath.mpf(epsilon)) ** 2 / mpmath.fsum(widths, squared=True))
    assert reference.hoeffding_tail(n, epsilon, widths) == close(float(tail))
    far = 2 * mpmath.exp(-2 * 10**9 * mpmath.mpf(epsilon) ** 2)
    assert reference.log_hoeffding_tail(10**9, epsilon) == close(float(mpmath.log(far)))


@given(st.floats(1e-3, 1), dimensions, deltas)
def test_sample_sizes_match_mpmath(epsilon, d, delta):
    e, precise = mpmath.mpf(epsilon), mpmath.mpf(delta)
    assert reference.pac_sample_size(epsilon, delta) == mpmath.ceil(-mpmath.log(precise) / e)
    one, many = (mpmath.ceil(mpmath.log(2 * size / precise) / (2 * e**2)) for size in (1, 2**d))
    assert reference.hoeffding_sample_size(epsilon, delta) == one
    assert reference.finite_class_sample_size(epsilon, 2**d, delta) == many
    n = reference.vc_sample_size(epsilon, d, delta)
    assert precise_vc_radius(n, d, delta) <= epsilon < precise_vc_radius(n - 1, d, delta)


@given(st.integers(10**5, 10**12), dimensions, deltas)
def test_each_sample_size_undoes_its_bound(n, d, delta):
    for bound, inverse, others in [
        (reference.pac_error, reference.pac_sample_size, [delta]),
        (reference.hoeffding_radius, reference.hoeffding_sample_size, [delta]),
        (reference.finite_class_radius, reference.finite_class_sample_size, [d, delta]),
        (reference.vc_radius, reference.vc_sample_size, [d, delta]),
    ]:
        assert inverse(bound(n, *others), *others) == n
        assert inverse(math.nextafter(bound(n, *others), 0), *others) == n + 1


@pytest.mark.parametrize("d", [0, 1, 7, 60])
def test_the_vc_sample_size_is_the_least_on_both_sides_of_the_step(d):
    radii = np.array([reference.vc_radius(n, d, 0.05) for n in range(1, 150)])
    for epsilon in radii:
        assert reference.vc_sample_size(epsilon, d, 0.05) == 1 + np.argmax(radii <= epsilon)


@given(st.integers(1, 3000), errors, deltas)
def test_hoeffdings_radius_covers_the_exact_binomial(n, error, delta):
    radius, counts = reference.hoeffding_radius(n, delta), np.arange(n + 1)
    assert binom.pmf(counts, n, error)[abs(counts / n - error) >= radius].sum() <= delta
    assert reference.hoeffding_tail(n, radius) == close(delta)


@given(seeds, st.floats(0.05, 0.5))
def test_hoeffdings_tail_covers_variables_of_unequal_widths(seed, epsilon):
    widths = np.random.default_rng(seed).uniform(0.1, 1, 12)
    every_outcome = (np.arange(2**12)[:, None] >> np.arange(12) & 1) - 0.5
    exact = np.mean(abs(every_outcome @ widths) / 12 >= epsilon)
    assert exact <= reference.hoeffding_tail(12, epsilon, widths)


def test_the_best_of_many_hypotheses_needs_the_union_bound():
    def some_coin_strays(radius):
        return 1 - (1 - 2 * binom.cdf(100 * (0.5 - radius), 100, 0.5)) ** 1000

    assert some_coin_strays(reference.hoeffding_radius(100, 0.05)) > 0.9
    assert some_coin_strays(reference.finite_class_radius(100, 1000, 0.05)) < 0.05


@given(st.integers(30, 10**6), deltas)
def test_the_pac_guarantee_holds_at_its_error(n, delta):
    epsilon = reference.pac_error(n, delta)
    assert binom.pmf(0, n, epsilon) <= delta
    assert reference.log_pac_tail(n, epsilon) == close(math.log(delta))


def test_the_pac_guarantee_fails_on_the_side_that_the_notes_give():
    assert reference.pac_error(100, 0.05) > 0.01
    assert binom.pmf(0, 100, 0.011) == pytest.approx(0.33, abs=0.005)
    assert reference.pac_sample_size(0.01, 0.05) == 300


def test_the_double_sample_needs_its_condition():
    # One hypothesis with error 0.1 and n = 1: the gap is 0.1 with probability 0.9.
    ghost_gaps = np.repeat([-1, 0, 1], [9, 82, 9])
    assert 2 * np.mean(ghost_gaps >= 0.05) == 0.18
    assert reference.double_sample_bound(1, [0.1], ghost_gaps).tolist() == [1]


def test_the_double_sample_includes_both_of_its_boundaries():
    bounds = reference.double_sample_bound(8, [0.49, 0.5, 0.51], [0, 0, 0, 0.25])
    assert bounds.tolist() == [1, 0.5, 0]


@given(seeds, st.integers(10, 500))
def test_the_uniform_bounds_hold_in_simulation(seed, n):
    rng = np.random.default_rng(seed)
    (true, seen), (_, ghost) = threshold_errors(rng, n, 1000), threshold_errors(rng, n, 1000)
    gaps, epsilons = (true - seen).max(axis=1), np.array([0.5, 1.42, 1.6, 2]) / math.sqrt(n)
    bounds = reference.double_sample_bound(n, epsilons, (ghost - seen).max(axis=1))
    assert (np.mean(gaps[:, None] >= epsilons, axis=0) <= bounds).all()
    assert np.mean(gaps > reference.finite_class_radius(n, 21, 0.05)) <= 0.05
    assert np.mean(gaps > reference.vc_radius(n, 1, 0.05)) <= 0.05
    excess = true[seen.argmin(axis=1)] - true.min()
    assert np.mean(excess > reference.vc_excess_risk(n, 1, 0.05)) <= 0.05


@given(sizes, dimensions, deltas)
def test_the_vc_radius_solves_the_proofs_tail_and_is_twice_the_notes(n, d, delta):
    log_growth = reference.log_sauer_bound(2 * n, d)
    radius = reference.growth_radius(n, log_growth, delta)
    assert n * radius**2 / 8 == close(math.log(2 / delta) + log_growth)
    assert radius == close(2 * math.sqrt(2 * (log_growth + math.log(2 / delta)) / n))
    assert n * radius**2 >= 2
    assert radius <= reference.vc_radius(n, d, delta)


@pytest.mark.parametrize("d", [1, 10, 1000])
def test_the_excess_risk_has_the_rate_of_the_notes(d):
    for n in (10**6, 10**9, 10**18):
        excess = reference.vc_excess_risk(n, d, 0.05)
        parts = precise_vc_radius(n, d, 0.025) + mpmath.sqrt(mpmath.log(80) / (2 * n))
        assert excess == close(float(parts))
        assert 2 < excess / math.sqrt(d * math.log(n) / n) < 4


def test_the_vc_radius_and_its_growth_bound_broadcast():
    ns, ds = [3, 10**9], [1, 8, 10**4]
    radii = [[float(precise_vc_radius(n, d, 0.1)) for d in ds] for n in ns]
    np.testing.assert_allclose(reference.vc_radius(np.c_[ns], ds, 0.1), radii, rtol=1e-12)
    assert reference.log_growth_bound(3, [0, 1, 3]) == close([0, 1 + math.log(3), math.log(8)])


def test_structural_risk_takes_a_richer_class_as_the_sample_grows():
    risks, ds = [0.4, 0.2, 0.15, 0.14], [1, 10, 100, 1000]
    for best, n in enumerate([100, 10**5, 10**7, 10**9]):
        bound = risks[best] + precise_vc_radius(n, ds[best], 0.05 / 4)
        assert reference.minimise_structural_risk(risks, ds, n, 0.05) == (best, close(float(bound)))


@pytest.mark.parametrize(
    ("name", "arguments", "message"),
    [
        ("pac_error", (0, 0.05), "n must be finite and above 0"),
        ("hoeffding_radius", (10, 1), "delta must be above 0 and below 1"),
        ("vc_excess_risk", (10, 2, 1.5), "delta must be above 0 and below 1"),
        ("vc_radius", (10, -1, 0.05), "d must be finite and at least 0"),
        ("vc_sample_size", (np.nan, 3, 0.05), "epsilon must be finite and above 0"),
        ("hoeffding_sample_size", (1e-200, 0.05), "too many examples"),
        ("finite_class_radius", (10, 0, 0.05), "size must be finite and at least 1"),
        ("hoeffding_tail", (3, 0.1, [1, 1]), r"widths must have shape \(3\)"),
        ("hoeffding_tail", (3, 0.1, 0), "widths must be at least 0, and not all 0"),
        ("double_sample_bound", (9, [-1], [0.1]), "epsilons must be at least 0"),
        ("minimise_structural_risk", ([12, 3], [1, 2], 50, 0.05), "errors must be between"),
        ("minimise_structural_risk", ([0.2, 0.1], [1], 50, 0.05), "dimensions must have shape"),
    ],
)
def test_bad_input_is_named(name, arguments, message):
    with pytest.raises(ValueError, match=message):
        getattr(reference, name)(*arguments)
