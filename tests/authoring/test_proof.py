import pytest

from autograder.authoring.freezing import freeze
from autograder.authoring.handout.markers import Markers
from autograder.authoring.model import Answer, Model
from autograder.authoring.mutants import try_mutants
from autograder.authoring.proof import prove
from autograder.notebook.cells import Cell, Placed

CHECKS = """
    def square(x): return x * x
    def is_right(f, x): return f(x) == x * x
    e = Exercise(square, points=1, accept=close_to(0.01))
    @e.case
    def ten(rng): "Ten."; return 10.0
"""
RIGHT = "def square(x): return x**2"


def mistake(name, value):
    return f"@e.mistake\ndef {name}(x): 'A hint.'; return {value}\n"


def proof_of(checks, model=RIGHT, seeds="a"):
    suites, solved = [freeze(checks, seed) for seed in seeds], Model()
    solved.run_notebook([Placed(Cell("code", model), None, "student", True)], checks.exercises)
    [proof], *others = (prove(checks, suite, solved) for suite in suites)
    for number, [other] in enumerate(others, 1):
        proof.add(other, number)
    return proof


def test_margins_are_the_worst_right_and_the_best_wrong_in_tolerances(load):
    zero = "@e.case\ndef zero(rng): 'Zero.'; return 0.0\n"
    solutions = "e.solution(lambda x: 10.05 * x)\ne.solution(lambda x: 9.975 * x)\n"
    mistakes = mistake("near", "10.3 * x"), mistake("far", "2 * x")
    proof = proof_of(load(CHECKS, zero, solutions, *mistakes))
    assert (proof.problems, proof.right, proof.mistakes) == ([], 3, 2)
    assert (proof.worst_right, proof.best_wrong) == pytest.approx((0.5, 3))


@pytest.mark.parametrize(
    ("addition", "problem"),
    [
        ("@e.solution\ndef double(x): return 2 * x", "double fails ten"),
        (mistake("tenfold", "10 * x"), "the mistake tenfold gets full marks"),
        (mistake("a", 20.0) + mistake("b", "2 * x"), "b does not get its own hint, but that of a"),
        (mistake("slip", "y"), "the mistake slip only raises NameError"),
        ("e.drive = is_right", "one constant result gets full marks"),
        (
            "@e.case(drive=is_right)\ndef c(rng): 'A case.'; return rng.random()",
            "returns a verdict",
        ),
        ("e.convention(lambda x: None)", "a function that returns nothing earns points on ten"),
    ],
)
def test_an_unfair_exercise_is_found_out(load, addition, problem):
    [found] = proof_of(load(CHECKS, addition)).problems
    assert problem in found


def test_bans_bind_the_model_solution_on_every_seed_but_not_a_mistake(load):
    checks = load(CHECKS, "import math\ne.bans = ('math.pow',)\n", mistake("m", "math.pow(x, 3)"))
    model = "%matplotlib inline\nimport math\ndef square(x): return math.pow(x, 2)"
    first, second = proof_of(checks, model, "ab").problems
    assert first.startswith("the model solution fails ten") and "math.pow" in first
    assert second == f"seed 1: {first}"


def mutants(checks, body):
    """Whether each mutant of the line survives."""
    source = f"def square(x, unused=1):\n    ### BEGIN SOLUTION\n    return {body}\n    ### END SOLUTION\n2 + 2"
    suite, model = freeze(checks, "a"), {"__name__": "__main__"}
    found = list(try_mutants(suite, Answer(source, ("square",), model), Markers()))
    assert {mutant.before for mutant in found} == {f"return {body}"}
    assert "square" not in model
    return sorted((mutant.after.removeprefix("return "), mutant.survived) for mutant in found)


def test_a_mutant_survives_unless_a_case_with_weight_kills_it(load):
    negative = "@e.case(hidden=True, weight={})\ndef negative(rng): 'Negative.'; return -3.0"
    killed = [(text, False) for text in ("abs(x + x)", "abs(x / x)", "abs(x)")]
    checks = load(CHECKS, negative.format(0))
    assert mutants(checks, "abs(x * x)") == [*killed, ("x * x", True)]
    assert ("x * abs(x)", True) in mutants(checks, "abs(x) * abs(x)")
    assert ("x * abs(x)", False) in mutants(load(CHECKS, negative.format(1)), "abs(x) * abs(x)")


@pytest.mark.parametrize(
    ("body", "expected"),
    [
        ("x.T.sum(axis=0)", ["x.T.mean(axis=0)", "x.T.sum()", "x.T.sum(axis=1)", "x.sum(axis=0)"]),
        ("max(-x, 0.0)", ["max(-x, 1.0)", "max(x, 0.0)", "min(-x, 0.0)"]),
        ("x < True", ["x < False", "x <= True", "x > True"]),
    ],
)
def test_a_mutant_changes_one_thing(load, body, expected):
    assert [text for text, _ in mutants(load(CHECKS), body)] == expected
