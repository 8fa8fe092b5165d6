import pytest

from autograder.errors import Refusal

BARE = "def f(x): return x\ne = Exercise(f, points=1)\n"
CASE = "def c(rng): 'A title.'\n"
WHOLE = BARE + CASE + "e.case(c)\n"
SECOND = "def g(x): return x\nlater = Exercise(g, points=1, uses=[e])\nlater.case(c)\n"


def test_exercises_keep_their_order_and_count_once(load):
    checks = load(WHOLE, SECOND, "alias = e")
    assert [exercise.name for exercise in checks.exercises] == ["f", "g"]


def test_packages_replace_the_default_list(load):
    assert load(WHOLE).packages == ("numpy", "scipy", "pandas", "matplotlib")
    assert load(WHOLE, "PACKAGES = []").packages == ()


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (BARE + CASE + "e.case(weight=0)(c)", "f needs a case that has some weight"),
        (BARE + CASE + "e.case(hidden=True)(c)", "f needs a public case"),
        (WHOLE + "again = Exercise(f, points=1)", "two exercises called f"),
        ("Exercise(abs, points=0)", "line 4: .* more than 0 points"),
        ("Exercise(abs, points=np.nan)", "more than 0 points"),
        (BARE + "e.case(weight=-1)", "line 6: .* a weight of 0 or more"),
        (BARE + "e.case(draws=0)", "at least one draw"),
        (BARE + "e.case(f)", "f needs a docstring, which is its title"),
        (BARE + "e.mistake(f)", "f needs a docstring, which is its hint"),
        (WHOLE + CASE + "e.case(c)", "c is declared twice"),
        ("def f():\n    1 / 0\nf()", r"checks\.py, line 5: ZeroDivisionError"),
        ("def f(:", "line 4: SyntaxError"),
    ],
)
def test_a_faulty_declaration_is_refused_with_its_reason(load, source, reason):
    with pytest.raises(Refusal, match=reason):
        load(source)
