import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.authoring.freezing import freeze, store
from autograder.errors import Refusal
from autograder.judge.storage import load_suite

SEEDS = st.text(max_size=5)
ONE = "def f(x): return 2 * x\ne = Exercise(f, points=1)\n"


def case(name, value="rng.random()", options="", of="e"):
    return f"@{of}.case({options})\ndef {name}(rng):\n    'A title.'\n    return {value}\n"


def inputs(suite):
    return {
        (exercise.name, case.name): [trial.args for trial in case.trials]
        for exercise in suite.exercises
        for case in exercise.cases
    }


def trials(checks):
    return freeze(checks, "seed").exercises[0].cases[0].trials


@pytest.fixture(scope="module")
def layouts(load):
    """The same cases in two orders, the second with one more; and the first under another name."""
    other = "def g(x): return x\nh = Exercise(g, points=1)\n" + case("a", of="h")
    a, b = case("a"), case("b", options="hidden=True, draws=3")
    return (
        load(ONE, a, b, other),
        load(other, ONE, case("new"), b, a),
        load(ONE, a, b, other, name="next_week"),
    )


@given(seed=SEEDS)
def test_adding_or_moving_a_case_changes_no_other_input(layouts, seed):
    before, after = (inputs(freeze(checks, seed)) for checks in layouts[:2])
    del after["f", "new"]
    assert before == after


@given(seed=SEEDS)
def test_the_seed_decides_the_secret_inputs_and_nothing_that_is_released(layouts, seed):
    checks = layouts[0]
    one, again, other = (freeze(checks, each) for each in (seed, seed, seed + "!"))
    assert store(checks, one)[0] == store(checks, again)[0]
    assert store(checks, one.public())[0] == store(checks, other.public())[0]
    assert not set(inputs(one)["f", "b"]) & set(inputs(other)["f", "b"])


def test_no_two_draws_cases_exercises_or_assignments_share_an_input(layouts):
    suites = [freeze(checks, "seed") for checks in layouts[::2]]
    drawn = [args for suite in suites for each in inputs(suite).values() for args in each]
    assert len(set(drawn)) == 2 * 3 * 3


def test_only_a_public_case_is_drawn_for_students(layouts):
    cases = freeze(layouts[0], "seed").exercises[0].cases
    secrets = [[trial.secret for trial in case.trials] for case in cases]
    assert secrets == [[False, True, True], [True, True, True]]


def test_samples_are_public_whatever_the_seed(load):
    checks = load(ONE, case("a"), "e.sample(lambda rng: rng.random())")
    one, other = (freeze(checks, seed).exercises[0].samples for seed in "xy")
    assert one == other
    assert {trial.secret for trial in one} == {False}


def test_a_case_that_ignores_the_generator_is_one_public_trial(load):
    [trial] = trials(load(ONE, case("a", "[1, 2]")))
    assert (trial.args, trial.answers, trial.secret) == (([1, 2],), ([1, 2, 1, 2],), False)


def test_each_function_gets_its_own_copy_and_only_failing_mistakes_are_kept(load):
    source = """
        def f(x): return x.pop()
        e = Exercise(f, points=1)
        e.convention(lambda x: x.pop(0))
        @e.mistake
        def total(x): "Hint."; return x.pop() + sum(x)
        @e.mistake
        def crash(x): "Hint."; return x[3]
        @e.mistake
        def least(x): "Hint."; return min(x)
    """
    [trial] = trials(load(source, case("a", "[1, 2, 4]")))
    assert (trial.args, trial.answers) == (([1, 2, 4],), (4, 1))
    assert trial.mistakes == {"total": ("returned", 7), "crash": ("raised", "IndexError")}


@pytest.mark.parametrize(
    ("source", "reason"),
    [
        (ONE + case("a", "None"), "line 4: in the exercise f, TypeError"),
        (ONE + case("a", "[object()]"), "line 6: .* object, which is not data"),
        (ONE + case("a") + "e.bans = ['math.sqirt']", "sqirt"),
        (
            ONE + case("a") + "e.rule = satisfies(lambda *args: [(True, 'Never.')])",
            "rejects the reference's own answer: Never",
        ),
    ],
)
def test_what_cannot_be_judged_is_refused(load, source, reason):
    checks = load(source)
    with pytest.raises(Refusal, match=reason):
        freeze(checks, "seed")


def test_functions_as_arguments_are_stored_with_their_parameters(load):
    source = """
        def power(x, n): return x**n
        def at_two(function): return function(2)
        e = Exercise(at_two, points=1)
    """
    checks = load(source, case("a", "partial(power, n=3 + rng.random())"))
    data, _ = store(checks, freeze(checks, "seed"))
    stored = load_suite(data).exercises[0].cases[0].trials
    assert len(stored) == 3
    assert all(8 < trial.args[0](2) == trial.answers[0] < 16 for trial in stored)
    assert b"def at_two" not in data


def test_a_helpers_reference_is_stored_for_the_grader_and_not_for_students(load):
    later = "def g(x): return x\nh = Exercise(g, points=1, uses=[e])\n"
    checks = load(ONE, case("a"), later, case("a", of="h"))
    suite = freeze(checks, "seed")
    assert load_suite(store(checks, suite)[0]).exercises[1].helpers["f"](4) == 8
    assert b"def f(" not in store(checks, suite.public())[0]
