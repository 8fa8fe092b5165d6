"""Jupyter's notebooks, modules and nbgrader's own cells, from the author's folder to a score."""

import json
import re
import shutil
from pathlib import Path

import pytest

from autograder.errors import Refusal
from tests.support import notebooks as nb
from tests.support.authored import (
    ANSWER,
    CHECKS,
    DEFINITION,
    SOLUTION,
    author,
    ipynb,
    prepared,
    with_metadata,
)
from tests.support.courses import (
    HOMEWORK,
    RIGHT,
    generate,
    grades,
    mark_by_hand,
    mlgrader,
    plain_course,
    snapshot,
    submit,
    totals,
)

GUIDE = Path(__file__).parents[2] / "docs/handouts.md"
IN_MODULE = CHECKS.replace("points=3", 'points=3, module="layers"')
SCHEME = "Draw it.\n=== BEGIN MARK SCHEME ===\n![](attachment:key.png)\n=== END MARK SCHEME ==="


def pictured(cell, **pictures):
    return cell | {"attachments": {f"{n}.png": {"image/png": p} for n, p in pictures.items()}}


def test_of_a_saved_notebook_only_the_text_and_its_pictures_are_released(tmp_path):
    output = {"output_type": "stream", "name": "stdout", "text": "SECRET"}
    cells = [
        pictured(nb.text("![](attachment:plot.png)"), plot="UFVCTElD", unused="SECRETAA"),
        with_metadata(nb.code(DEFINITION), note="SECRET") | {"outputs": [output]},
        pictured(nb.written("why", 1, "![](attachment:key.png)"), key="SECRETBB"),
        pictured(nb.task("draw", 2, SCHEME), key="SECRETCC"),
    ]
    saved = nb.notebook(cells) | {"metadata": {"widgets": {"state": "SECRET"}}}
    built = prepared(tmp_path, files={"notebook.ipynb": b"\xef\xbb\xbf" + nb.dump(saved)})
    assert not [
        name for name, data in built.release.items() if b"SECRET" in data and "json" in name
    ]
    assert b"SECRET" not in built.release["week.ipynb"]
    assert b"UFVCTElD" in built.release["week.ipynb"]
    source = json.loads(built.source["week.ipynb"])["cells"]
    assert [list(cell["attachments"]) for cell in source if "attachments" in cell] == [["plot.png"]]
    assert "base64,SECRETCC" in "".join(source[-1]["source"])


def test_paired_notebooks_must_agree(tmp_path):
    same = prepared(tmp_path, ANSWER, files={"notebook.ipynb": ipynb(nb.code(DEFINITION))})
    assert same.points == 3
    other = ipynb(nb.code(DEFINITION), nb.text("New."))
    with pytest.raises(Refusal, match=r"the end of .*py and .*ipynb, cell 2 differ. Delete"):
        prepared(tmp_path, ANSWER, files={"notebook.ipynb": other})


@pytest.mark.parametrize(
    ("content", "reason"),
    [
        (ipynb(nb.text("A"), nb.code("x\n# SOLUTION\ny = 1")), "ipynb, cell 2, line 2: `# SOL"),
        (ipynb(with_metadata(nb.text("A"), Answer="q")), "ipynb, cell 1: a cell has no option"),
        (ipynb(with_metadata(nb.text("A"), solution2="hidden")), "no option solution2"),
        (b"<<<<<<< HEAD", "not a notebook that Jupyter can open"),
        (b"[]", "not a notebook that Jupyter can open"),
        (ipynb(nb.text("A")).replace(b'"python"', b'"R"'), "Choose a Python kernel"),
    ],
)
def test_a_fault_in_a_saved_notebook_is_placed_by_cell(tmp_path, content, reason):
    with pytest.raises(Refusal, match=reason):
        prepared(tmp_path, files={"notebook.ipynb": content})


def test_the_courses_own_delimiters_and_stub_are_honoured(tmp_path):
    config = """c.ClearSolutions.begin_solution_delimeter = "# <<"
c.ClearSolutions.end_solution_delimeter = "# >>"
c.ClearSolutions.code_stub = {"python": "pass  # To do"}"""
    ours = DEFINITION.replace("### BEGIN SOLUTION", "# <<").replace("### END SOLUTION", "# >>")
    files = {"layers.py": ours.replace("spread", "other").replace(SOLUTION, "return 1")}
    built = prepared(tmp_path, f"# %%\nimport layers\n{ours}", files=files, config=config)
    assert built.release["layers.py"] == b"def other(x):\n    pass  # To do\n"
    assert b"To do" in built.release["week.ipynb"]
    with pytest.raises(Refusal, match=r"line 3: .* between the lines # << and # >>"):
        prepared(tmp_path, ANSWER, config=config)
    with pytest.raises(Refusal, match="secrets would be released"):
        prepared(tmp_path, ANSWER, config="c.ClearSolutions.enabled = False")


def test_a_module_is_cleared_even_by_generate_and_the_students_copy_is_graded(tmp_path, warm):
    module = b"\xef\xbb\xbf" + DEFINITION.replace("\n", "\r\n").encode()
    cell = "# %%\nfrom layers import spread"
    author(tmp_path, cell, checks=IN_MODULE, files={"layers.py": module})
    assert "layers.py (cleared)" in mlgrader(tmp_path, "build").out
    release, solved = tmp_path / "release/week", tmp_path / ".mlgrader/tests/week.modules.json"
    assert solved.stat().st_mode & 0o077 == 0
    assert "Hand in `week.ipynb` and `layers.py`" in (release / "README.md").read_text()
    built = snapshot(release)
    shutil.rmtree(release)
    generate(tmp_path, "week", {})
    assert snapshot(release).keys() == built.keys()
    for path in (*release.rglob("*.*"), *(tmp_path / "source").rglob("*.*")):
        assert path.is_dir() or SOLUTION.encode() not in path.read_bytes()
    blank = nb.load(release / "week.ipynb")
    for student, body in (("right", "max(x) - min(x)"), ("wrong", "max(x)")):
        submit(tmp_path, student, blank, "week", **{"layers.py": f"def spread(x): return {body}"})
    mlgrader(tmp_path, "grade", "week")
    assert totals(tmp_path, "week") == {"right": 3, "wrong": 0}
    solved.unlink()
    assert "modules.json is missing" in mlgrader(tmp_path, "grade", "week", status=1).err


def test_an_nbgrader_assignment_is_rebuilt_with_its_release_and_its_marks(tmp_path, warm):
    skipped = with_metadata(nb.code("1 / 0"), tags=["skip-execution"])
    scheme = nb.task("draw", 2, SCHEME.replace("![](attachment:key.png)", "One for each axis."))
    cells = [*HOMEWORK, skipped, scheme, nb.cell("raw", "Raw.")]
    plain_course(tmp_path, cells)
    before = nb.load(tmp_path / "release/hw/hw.ipynb")
    submit(tmp_path, "right", nb.answered(before, **RIGHT))
    submit(
        tmp_path, "hidden", nb.answered(before, **RIGHT | {"mean": "return 2 + 2 / len(x) ** .5"})
    )
    mlgrader(tmp_path, "grade", "hw")
    mark_by_hand(tmp_path, "right", "why", 0.5, "Nearly.")
    scores = grades(tmp_path)
    for number, cell in enumerate(cells):
        if cell["cell_type"] == "code" and "nbgrader" not in cell["metadata"]:
            cells[number] = with_metadata(
                cell, tags=["editable", *cell["metadata"].get("tags", [])]
            )
    author(tmp_path, checks="", files={"notebook.ipynb": ipynb(*cells)}).rename(
        tmp_path / "assignments/hw"
    )
    assert "written by hand" in mlgrader(tmp_path, "build", status=1).err
    mlgrader(tmp_path, "build", "--force")
    after = nb.load(tmp_path / "release/hw/hw.ipynb")

    def essence(notebook):
        parts = ((c, c["metadata"].get("nbgrader", {})) for c in notebook["cells"])
        return [(c["source"], c["metadata"].get("tags"), n.get("checksum")) for c, n in parts]

    assert essence(after) == essence(before)
    assert [path.name for path in (tmp_path / "release/hw").iterdir()] == ["hw.ipynb"]
    mlgrader(tmp_path, "grade", "hw", "--force")
    assert grades(tmp_path) == scores
    mlgrader(tmp_path, "verify")


def test_several_notebooks_are_released_and_graded_under_their_own_names(tmp_path, warm):
    second = ipynb(nb.answer("two()", "return 2"), nb.asserts("t", 1, "assert two() == 2"))
    files = {"notebooks/one.py": ANSWER, "notebooks/two.ipynb": second, "notebooks/old.py": "1"}
    folder = author(tmp_path, files=files)
    mlgrader(tmp_path, "build")
    (folder / "notebooks/old.py").unlink()
    mlgrader(tmp_path, "build")
    handed_in = shutil.copytree(tmp_path / "source/week", tmp_path / "submitted/ann/week")
    assert sorted(path.name for path in handed_in.glob("*.ipynb")) == ["one.ipynb", "two.ipynb"]
    mlgrader(tmp_path, "grade", "week")
    assert totals(tmp_path, "week") == {"ann": 4}
    (folder / "notebooks/two.ipynb").rename(folder / "notebooks/three.ipynb")
    assert "would lose its marks" in mlgrader(tmp_path, "build", status=1).err
    (folder / "notebooks/two.ipynb").write_bytes(second)
    mlgrader(tmp_path, "build")
    shutil.copy(handed_in / "two.ipynb", handed_in / "three.ipynb")
    mlgrader(tmp_path, "grade", "week")
    assert totals(tmp_path, "week") == {"ann": 5}


def test_the_manuals_cells_build(tmp_path):
    cells = re.findall(r"```python\n(# %%.*?)```", GUIDE.read_text(), re.S)[0]
    built = prepared(tmp_path, cells, checks="")
    assert built.points == 4
    assert b"15.375" not in built.release["week.ipynb"]
