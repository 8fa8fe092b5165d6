from collections import Counter, namedtuple
from fractions import Fraction

import numpy as np
import pandas as pd
import pytest
from scipy import sparse

from autograder.authoring.crossing import Changed, crossed_answer, require_unchanged
from autograder.authoring.freezing import freeze, store, store_public
from autograder.errors import Refusal
from autograder.judge.storage import bulk_files, load_suite
from tests.support.values import ARRAYS, MATRICES, SINGLES, TABLES

Pair = namedtuple("Pair", "a b")
NEVER = [
    (Fraction(1, 3), "Use float"),
    (np.ma.array([1, 2], mask=[0, 1]), "its mask"),
    (np.ones(2, np.longdouble), "float128 would become float64"),
    (np.zeros(2, [("a", int)]), "would become object"),
    (np.random.RandomState(0), "default_rng"),
    (np.random.Generator(np.random.MT19937(0)), "default_rng"),
    (pd.Series([0, 1], dtype="Sparse[int]"), "Sparse"),
    (pd.DataFrame({"a": [object()]}), "Use a drive"),
    (pd.Series([1], [Fraction(1, 3)]), "Use float"),
    (pd.Series(pd.date_range("2020", periods=1, tz="dateutil/Europe/Paris")), "would become"),
    ({Fraction(1, 3)}, "Use float"),
]
ONLY_AS_ANSWERS = [range(3), Pair(1, 2), Counter("aa"), sparse.eye(2), iter([1]), {1: 2}.keys()]


def test_all_that_the_wire_carries_is_accepted():
    everything = [*TABLES, *MATRICES, *SINGLES, *ARRAYS, np.int64(1), np.random.default_rng(0)]
    require_unchanged(everything)
    assert len(crossed_answer(everything)) == len(everything)


@pytest.mark.parametrize(("value", "cure"), NEVER, ids=lambda each: type(each).__name__)
def test_what_would_lose_something_is_refused_with_a_cure(value, cure):
    for check in (require_unchanged, crossed_answer):
        with pytest.raises(Changed, match=cure):
            check({"deep": [value]})


@pytest.mark.parametrize("value", ONLY_AS_ANSWERS, ids=lambda each: type(each).__name__)
def test_an_answers_container_may_change_but_an_arguments_may_not(value):
    with pytest.raises(Changed, match=type(value).__name__):
        require_unchanged([value])
    assert crossed_answer([value])[0] is not None


CASE = "\n@e.case\ndef c(rng):\n    'A title.'\n    return rng.random(3)\n"
F = "def f(x): return x\n"
LABELS = "y = secret_rng('y').integers(0, 2, 200)\nValue('guess', y[100:], points=1)\n"


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        ("class f:\n    def __init__(self, x): pass\ne = Exercise(f, points=1)", "line 7: .* Use a drive"),
        (F + "def d(g, x): return g(x) - f(x)\ne = Exercise(f, points=1, drive=d)", "line 5: the drive d needs the reference"),
        (F + "def d(g, x):\n    import sklearn\ne = Exercise(f, points=1, drive=d)", "line 5: .*Add 'sklearn' to PACKAGES"),
        (F + "e = Exercise(f, points=1, drive=lambda g, x: g(x))", "write it with def"),
        (F + "e = Exercise(f, points=1, accept=same_plot())", "Add drive=drawn"),
        (F + "e = Exercise(f, points=1, drive=drawn)", "draws nothing"),
        ("import pandas\ndef f(x): return pandas.DataFrame(x)\ne = Exercise(f, points=1, accept=exactly(ordered='a'))", "no column"),
        (F + "e = Exercise(f, points=1)\n@e.case\ndef p(rng): 'A.'; return partial(f, rng)", "line 6: .*Give it a seed"),
        (F + "e = Exercise(f, points=1, accept=1e-6)", "line 5: .*accept takes a rule"),
        (F + "e = Exercise(f, points=1, bans=['numpy.ndarray.sum'])", "line 5: .*compiled method"),
        (F + "e = Exercise(f, points=1, accept=at_least(max, {1: 0.5, 2: 1}))", "only a Value"),
        (F + "a = Value('f', 1, points=1)\ne = Exercise(f, points=1)", "two exercises called f"),
        ("def f(x): return np.zeros(10**7)\ne = Exercise(f, points=1)", "16 MB. Use a drive"),
        ("import pandas\nPACKAGES = []\ndef f(x): return pandas.Series(x)\ne = Exercise(f, points=1)", "Add 'pandas'"),
        (F + LABELS + "def d(g, x): return g(x) * y[0]\ne = Exercise(f, points=1, drive=d)", "line 6: student code could read"),
        (F + "Value('q', 'E', points=1, choices='ABCD')\ne = Exercise(f, points=1)", "line 5: .*one of 'A'"),
    ],
)  # fmt: skip
def test_a_refusal_names_the_line_and_the_cure(load, source, reason):
    with pytest.raises(Refusal, match=reason):
        checks = load(source, CASE)
        store_public(checks, freeze(checks, "seed"))


def test_a_class_may_loop_where_its_own_exercises_allow(load):
    checks = load(
        """
        class Model:
            def fit(self): pass
            def distances(self): pass
        def f(x): return x
        def drive(Model, x): return x
        def c(rng): "A title."; return 1
        Exercise(Model, name="a", points=1, drive=drive).case(c)
        Exercise(Model, name="b", points=1, drive=drive, loops=["fit"]).case(c)
        Exercise(f, points=1, loops=False).case(c)
        """
    )
    allowed = [exercise.may_loop for exercise in freeze(checks, "seed").exercises]
    assert allowed == [None, ("fit",), ("Model", "distances", "fit")]


def test_a_data_set_is_kept_once_in_memory_and_on_disk(load):
    checks = load(
        """
        import pandas as pd
        DATA = pd.DataFrame({"x": np.arange(10.0**5), "name": ["some name"] * 10**5})
        def f(table, row):
            table.iloc[row + 1, 0] = 0
            return table.x[row]
        e = Exercise(f, points=1)
        @e.case(draws=5)
        def c(rng): "A title."; return DATA, int(rng.integers(9999))
        """
    )
    data, _ = store(checks, freeze(checks, "seed"))
    files = checks.bulk.files(bulk_files(data))
    assert len(data) < 10**4 and len(files) == 2
    first, *_, last = load_suite(data, files).exercises[0].cases[0].trials
    assert np.shares_memory(first.args[0].x.to_numpy(), last.args[0].x.to_numpy())
    assert last.args[0].x.tolist() == list(range(10**5))
