import pytest

from autograder.authoring.handout.markers import Markers
from autograder.authoring.handout.notebooks import make_source
from autograder.errors import Refusal

CHECKS = "def f(x): return x\ne = Exercise(f, points=3)\n@e.case\ndef c(rng): 'A title.'"
ANSWER = "# %%\ndef f(x):\n    ### BEGIN SOLUTION\n    return x\n    ### END SOLUTION"
GIVEN = "# %%\nimport math"
WRITTEN = '# %% [markdown] answer="why" points=2\n# Because.'


@pytest.fixture
def cells(load):
    def cells(*sources, encoding="utf-8"):
        checks = load(CHECKS)
        (checks.folder / "notebook.py").write_text("\n\n".join(sources), encoding)
        return make_source(checks, {}, Markers()).notebooks["week"].cells

    return cells


def labels(cell):
    nbgrader = cell.metadata.get("nbgrader", {})
    flags = [flag for flag in ("grade", "locked", "solution") if nbgrader.get(flag)]
    return cell.cell_type, flags, nbgrader.get("points")


def test_each_kind_of_cell_gets_its_labels(cells):
    text, explore = "# %% [markdown]\n# Größe", '# %% tags=["explore"]\nf(1)'
    made = cells(text, GIVEN, "# %%", ANSWER, explore, WRITTEN, encoding="utf-8-sig")
    assert list(map(labels, made)) == [
        ("markdown", [], None),
        ("code", ["locked"], None),  # The set-up for Colab.
        ("code", ["locked"], None),
        ("code", ["solution"], None),
        ("code", ["grade", "locked"], 3),
        ("code", [], None),
        ("markdown", ["grade", "solution"], 2),
    ]
    assert made[0].source == "Größe"
    assert made[4].source.endswith('check("f")')
    assert made[5].metadata.tags == ["explore"]


def test_ids_are_unique_and_outlast_the_addition_of_cells(cells):
    before = {cell.id: cell.source for cell in cells(GIVEN, ANSWER)}
    after = cells("# %%\nnew = 1", GIVEN, ANSWER, GIVEN)
    assert before.items() <= {cell.id: cell.source for cell in after}.items()
    assert len({c.id for c in after}) == len({c.metadata.nbgrader.grade_id for c in after}) == 6


@pytest.mark.parametrize(
    ("sources", "reason"),
    [
        ([ANSWER, ANSWER], "two answer cells set f"),
        ([ANSWER.replace("### END", "#")], "do not pair up"),
        ([ANSWER.replace("### BEGIN", "#")], "do not pair up"),
        ([ANSWER, WRITTEN.replace("why", "test_f")], "two cells called test_f"),
        ([ANSWER, WRITTEN.replace(" points=2", "")], "a written answer starts with"),
        ([ANSWER, WRITTEN.replace("why", "why not")], "a written answer starts with"),
    ],
)
def test_a_faulty_handout_is_refused_with_its_reason(cells, sources, reason):
    with pytest.raises(Refusal, match=reason):
        cells(*sources)


def test_another_encoding_is_refused(cells):
    with pytest.raises(Refusal, match="not saved as UTF-8"):
        cells(ANSWER, "# Größe", encoding="cp1252")
