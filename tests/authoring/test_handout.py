from pathlib import Path

import pytest

from autograder.authoring.handout.markers import Markers
from autograder.authoring.handout.notebooks import make_source
from autograder.authoring.handout.reading import read_module
from autograder.errors import Refusal

CHECKS = "def f(x): return x\ne = Exercise(f, points=3)\n@e.case\ndef c(rng): 'A title.'\n"
G = "def g(x): return x\nExercise(g, points=1).case(c)\n"
G_IN_MODULE = G.replace("points=1", "points=1, module='lib.layers'")
K = "Value('k', 7, points=1)\n"
ANSWER = "# %%\ndef f(x):\n    ### BEGIN SOLUTION\n    return x\n    ### END SOLUTION"
G_DEFINED = ANSWER.replace("def f", "def g").removeprefix("# %%\n")
GIVEN = "# %%\nimport math"
WRITTEN = '# %% [markdown] answer="why" points=2\n# Because.'
EXPLORE = '# %% tags=["explore"]\n'


def marked(code):
    return f"### BEGIN SOLUTION\n{code}\n### END SOLUTION"


@pytest.fixture
def source(load):
    def source(*cells, more="", module=None, encoding="utf-8"):
        checks = load(CHECKS, more)
        (checks.folder / "notebook.py").write_text("\n\n".join(cells), encoding)
        path, modules = "lib/layers.py", {}
        if module is not None:
            modules[path] = read_module(Path(path), module.encode(), Markers())
        return make_source(checks, modules, Markers())

    return source


@pytest.fixture
def cells(source):
    return lambda *parts, **options: source(*parts, **options).notebooks["week"].cells


def labels(cell):
    nbgrader = cell.metadata.get("nbgrader", {})
    flags = [flag for flag in ("grade", "locked", "solution") if nbgrader.get(flag)]
    return cell.cell_type, flags, nbgrader.get("points")


def ids(cells):
    return " ".join(cell.id.partition("given_")[1] or cell.id for cell in cells[1:])


def test_each_kind_of_cell_gets_its_labels(cells):
    kinds = {
        "# %% [markdown]\n# Größe": [("markdown", [], None)],
        GIVEN: [("code", ["locked"], None)] * 2,  # With the set-up for Colab.
        "# %%": [],
        ANSWER: [("code", ["solution"], None), ("code", ["grade", "locked"], 3)],
        EXPLORE + "f(1)": [("code", [], None)],
        WRITTEN: [("markdown", ["grade", "solution"], 2)],
        '# %% [markdown] answer="empty" points=1': [("markdown", ["grade", "solution"], 1)],
        '#%% answer="plot" points=2\nplot()': [("code", ["grade", "solution"], 2)],
        '# %% answer="helper"\nh = 1': [("code", ["solution"], None)],
        '# %% test="t" points=0.5\nassert h': [("code", ["grade", "locked"], 0.5)],
        '# %% tags=["editable"]\nn = 1': [("code", [], None)],
        "# %% [raw]\n# As it is.": [("raw", [], None)],
        '# %% nbgrader={"grade": true, "grade_id": "old", "points": "2"}\n1': [
            ("code", ["grade"], 2)
        ],
    }
    made = cells(*kinds, encoding="utf-8-sig")
    assert list(map(labels, made)) == [label for each in kinds.values() for label in each]
    assert made[0].source == "Größe"
    assert made[4].source.endswith('check("f")')
    assert made[5].metadata.tags == ["explore"]


def test_ids_are_unique_and_outlast_the_addition_of_cells(cells):
    before = {cell.id: cell.source for cell in cells(GIVEN, ANSWER)}
    after = cells("# %%\nnew = 1", GIVEN, ANSWER, GIVEN)
    assert before.items() <= {cell.id: cell.source for cell in after}.items()
    assert len({c.id for c in after}) == len({c.metadata.nbgrader.grade_id for c in after}) == 6


@pytest.mark.parametrize(
    ("parts", "more", "expected"),
    [
        ([f"{ANSWER}\n{G_DEFINED}"], G, "f test_f test_g"),
        ([ANSWER], "Exercise(f, points=1, name='big').case(c)", "f test_f test_big"),
        (["# %%\n" + marked("if True:\n    j, (k, _) = 1, (7, 2)")], K, "k test_k"),
        ([f"# %%\n# %time 1\n{marked('all = [7]')}\nk = max(all)"], K, "k test_k"),
        (["# %%\nk = 3", "# %%\nk = None\n" + marked("k = 7")], K, "given_ k test_k"),
        ([ANSWER.replace("%%", '%% answer="mine"')], "", "mine test_f"),
        (['# %% answer="whole"\ndef f(x): return x'], "", "whole test_f"),
        ([ANSWER, GIVEN, '# %%\n# Now:\ncheck("f")', GIVEN], "", "f given_ test_f given_"),
        ([f"# %%\n{G_DEFINED}def f(x): return g(x)".replace("ONdef", "ON\ndef")], "", "f test_f"),
    ],
)
def test_each_check_follows_its_answer(cells, parts, more, expected):
    assert ids(cells(*parts, more=more)) == expected


def test_a_modules_check_goes_to_its_placeholder_or_the_end(cells):
    options = {"more": G_IN_MODULE, "module": G_DEFINED}
    assert ids(cells(ANSWER, GIVEN, **options)) == "f test_f given_ test_g"
    assert ids(cells("# %%\ncheck('g')", ANSWER, **options)) == "test_g f test_f"


def test_deleting_an_answer_drops_its_exercise(source):
    others = "# %%\nfor k in range(3):\n    def h(g): return g", "# %%\ncheck('g')"
    made = source(ANSWER, *others, more=G + K)
    assert made.dropped == ("g", "k")
    assert [exercise.name for exercise in made.checks.exercises] == ["f"]
    assert made.checks.given == {"h"}
    assert ids(made.notebooks["week"].cells) == "f test_f given_"
    assert source(ANSWER, more=G_IN_MODULE, module="x = 1").dropped == ("g",)


@pytest.mark.parametrize(
    ("cell", "more", "reason"),
    [
        (ANSWER, "", "line 8: two answer cells set f .*line 2"),
        (ANSWER.replace("### END", "#"), "", "line 9: .* do not pair up"),
        (ANSWER.replace("### BEGIN", "#"), "", "line 11: .* do not pair up"),
        (ANSWER.replace("def f", "def gg"), G, r"line 9: .*\(nothing defines g\)"),
        (ANSWER.replace("def f(x)", "def g(x"), G, "line 8: SyntaxError"),
        (WRITTEN.replace("why", "test_f"), "", "line 7: there are two cells called test_f"),
        (WRITTEN.replace(" points=2", ""), "", "line 7: a written answer starts with"),
        (WRITTEN.replace("why", "why not"), "", "a written answer starts with"),
        ("# %%\ndef f(x): return x", "", "line 8: f is an exercise, but would be released"),
        (EXPLORE + "class g: pass", G, "g is an exercise, but would be released"),
        ("# %%\nk = best()", K, "k is an exercise, but would be released"),
        ("# %%\nj, k = 1, 7.0", K, "line 8: k is an exercise, but would be released"),
        ("# %%\nk = 7\n" + marked("k = 7"), K, "line 8: this line would show"),
        ("# %%\n# We get k = 7.\n" + marked("k = 7"), K, "line 8: this line would show"),
        (f"# %%\n{marked('k = 7')}\n# %%\n{marked('k = 8')}", K, "two answer cells set k"),
        (EXPLORE + "x = 1\nplot(g(x))", G, "line 9: this needs g"),
        (EXPLORE + "# %timeit g(1)", G, "line 8: this needs g"),
        ("# %%\ndef h():\n    return k", K, "line 9: this needs k"),
        ("# %%\ncheck('ff')", "", "line 8: the checks have no exercise ff"),
        ("# %%\ncheck('f')\ncheck('f')", "", "checked twice"),
        (f"# %%\ncheck('g')\n# %%\n{G_DEFINED}", G, "checked before its answer"),
    ],
)
def test_a_faulty_handout_is_refused_with_its_line(cells, cell, more, reason):
    with pytest.raises(Refusal, match=reason):
        cells(ANSWER, cell, more=more)


@pytest.mark.parametrize(
    ("cell", "more", "module", "reason"),
    [
        (GIVEN, G_IN_MODULE, None, r"checks.py, line 9: g is answered in lib/layers.py, but"),
        (GIVEN, G_IN_MODULE, "def g(x): return x", "layers.py, line 1: g is an exercise, but"),
        (GIVEN, G, "def g(x): return x", "layers.py, line 1: g is an exercise, but"),
        (GIVEN, G, G_DEFINED, 'Give it module="lib.layers"'),
        ("# %%\n" + G_DEFINED, G_IN_MODULE, "", "Remove its module="),
        ("# %%\nfrom lib.layers import g", G_IN_MODULE, "", "line 8: this needs g"),
        ("# %%\nimport lib.layers as L\nL.g(1)", G_IN_MODULE, "", "line 9: this needs g"),
        (GIVEN, G_IN_MODULE, "def h():\n    return g(1)", "layers.py, line 2: this needs g"),
        (GIVEN, "", G_DEFINED.lower(), "layers.py, line 2: .* looks like a marker"),
        (GIVEN, "", marked("1").replace("SOLUTION", "HIDDEN TESTS"), "cannot hold hidden tests"),
    ],
)
def test_a_faulty_module_is_refused_with_its_line(cells, cell, more, module, reason):
    with pytest.raises(Refusal, match=reason):
        cells(ANSWER, cell, more=more, module=module)


SLIPS = [
    *(
        f"# %%\n{begin}\nx = 1\n{end}"
        for begin, end in [
            ("### begin solution", "### end solution"),
            ("###BEGIN  SOLUTION", "###END  SOLUTION"),
            ("# BEGIN_SOLUTION", "# END_SOLUTION"),
            ("### START SOLUTION", "### STOP SOLUTION"),
            ("# Solution starts here", "# Solution ends here"),
            ("### BEGIN SOLUTON", "### END SOLUTON"),
            ("### begin solution: two lines", "### end solution (two lines)"),
            ("# <solution>", "# </solution>"),
            ("### BEGIN ANSWER", "### END ANSWER"),
            ('""" # BEGIN PROMPT', '""" # END PROMPT'),
            ("# *****START OF YOUR CODE (DO NOT DELETE)*****", "# *****END OF YOUR CODE*****"),
            ("### BEGIN HIDDEN TESTS", "### END HIDDEN TESTS"),
            ("### BEGIN MARK SCHEME", "### END MARK SCHEME"),
            ("# SOLUTION", ""),
        ]
    ),
    "# %%\nx = 1  # SOLUTION",
    "# %%\nx = 1  # SOLUTION NO PROMPT",
    "# %%\nx = 1  # SOLUTION # noqa",
    '# %% test="t" points=1\n### BEGIN HIDDEN TEST\nassert 1\n### END HIDDEN TEST',
    '# %% test="t" points=1\n# HIDDEN\nassert 1',
    '# %% test="t" points=1\n### AUTOTEST f(1)',
    '# %% test="t" points=1\n' + marked("x = 1"),
    '# %% test="t"\nassert 1',
    f'# %% answer="a" points=1\n{marked("### BEGIN HIDDEN TESTS")}\nx\n### END HIDDEN TESTS',
    EXPLORE + marked("x = 1"),
    "# %% [markdown]\n# ### BEGIN SOLUTION\n# 7\n# ### END SOLUTION",
    "# %% [markdown]\n# <!-- begin solution -->\n# 7",
    "# %% [markdown]\n# **SOLUTION:** 7",
    "# %% [raw]\n# # BEGIN QUESTION",
    *(
        f"{start}\n# Because."
        for start in [
            '# %% [markdown] answers="q2" point=2',
            '# %% [markdown] Answer="q" Points=2',
            '# %% [markdown] answer="q", points=2',
            "# %% [markdown] answer=q points=2",
            "# %% [markdown] answer=“q” points=2",
            '# %% [markdown] answer: "q" points: 2',
            '# %% [markdown] answer="q" points="2"',
            '# %% [markdown] answer="q" points=-1',
            '# %% [markdown] {"answer": "q", points: 2}',
            '# %% [markdown] question="q" marks=2',
            '# %% [markdown] tags=["solution"]',
            '# %% [markdown] tags=["remove-cell"]',
            '# %% [markdown] tags="answer"',
            "# %% [markdown] solution=true",
            "# %% [markdown] hidden=true",
            "# %% [markdown] Solution",
            '# %% [markdown] nbgrader={"solution": true}',
            '# %% [markdown] nbgrader={"Solution": true, "grade_id": "q"}',
            '# %% [Markdown] answer="q" points=2',
            '# %%[markdown] answer="q" points=2',
            '## %% [markdown] answer="q" points=2',
            '# % [markdown] answer="q" points=2',
            '#%%answer="q"',
            '# + answer="q" points=2',
            '# %% [markdown]\n# answer="q" points=2',
            '# %% tags=["Explore"]',
            "# %% points=2",
        ]
    ),
]


@pytest.mark.parametrize("cell", SLIPS)
def test_what_only_looks_like_a_marker_or_a_label_is_refused(cells, cell):
    with pytest.raises(Refusal, match=r"notebook.py, line [789]: "):
        cells(ANSWER, cell)


@pytest.mark.parametrize(
    "cell",
    [
        "# %% [markdown]\n# ## Solution\n# **Solution.** We begin. The solution ends here, at 0.",
        "# %% Test the model\nwidth = 9  # hidden\n# The solution is unique.\nanswer = 'yes'",
        '# %% id="x" editable=true colab={} tags=["hidden-layer", "slow"]\nf(test=1, points=2)',
        '# %% answer="a" tags=["solution"]\n# Solution:\n' + marked("x = 1"),
        "# %%\n### START CODE HERE ###\nx = None\n### END CODE HERE ###",
        '# %% test="t" points=1\nassert 1\n# Hidden tests',
    ],
)
def test_ordinary_words_are_no_markers(cells, cell):
    assert cell.split("\n")[-1].lstrip("# ") in cells(ANSWER, cell)[-1].source


def test_windows_line_ends_change_nothing(cells):
    parts = GIVEN, ANSWER, WRITTEN
    assert cells(*(part.replace("\n", "\r\n") for part in parts)) == cells(*parts)


def test_another_encoding_is_refused(cells):
    with pytest.raises(Refusal, match="line 7: it is not saved as UTF-8"):
        cells(ANSWER, "# Größe", encoding="cp1252")
