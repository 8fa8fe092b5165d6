"""What happens to a notebook on its way to the grader must not change its score."""

import copy
import os

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from autograder.engine.submission import MAX_BYTES, read_submission
from autograder.errors import Held
from tests.support import notebooks as nb
from tests.support.courses import RIGHT, write
from tests.support.engine import scores, shown

FULL = {"mean": 2, "squares": 3}
HALF_RIGHT = {**RIGHT, "squares": "return 2 * x"}


def mark(result, name):
    return next(mark for mark in result.marks if mark.name == name)


def test_right_wrong_and_blank(grade, right, blank):
    assert scores(grade(right)) == FULL
    assert grade(right).notes == ()
    assert scores(grade(nb.answered(blank, **HALF_RIGHT))) == {"mean": 2, "squares": 0}
    assert [mark.status for mark in grade(blank).marks] == ["not attempted"] * 3


@pytest.mark.parametrize(
    "path", ["hw (2).ipynb", "HW.IPYNB", "Copy of hw.ipynb", "work/hw/hw.ipynb", "hw.ipynb.json"]
)
def test_a_renamed_notebook_is_found(grade, right, path):
    result = grade(files={path: right})
    assert scores(result) == FULL
    assert result.notes == (f"{path} was graded as hw.ipynb",)


def test_a_notebook_in_a_folder_finds_its_own_module(grade, blank):
    document = nb.answered(blank, **{**RIGHT, "mean": "import helper\nreturn helper.mean(x)"})
    files = {"mine/hw.ipynb": document, "mine/helper.py": b"from numpy import mean"}
    assert scores(grade(files=files)) == FULL


def as_colab(document):
    document["metadata"] = {"colab": {"provenance": []}, "kernelspec": {"name": "python3"}}
    document["nbformat_minor"] = 0
    for cell in document["cells"]:
        cell["metadata"] = {"id": cell.pop("id")[::-1]}


def with_other_kernel(document):
    document["metadata"]["kernelspec"] = {"name": "conda-env-ml-py", "language": "python"}
    for cell in document["cells"]:
        cell["metadata"]["vscode"] = {"languageId": "python"}


def with_schema(version):
    def change(document):
        for cell in document["cells"]:
            cell["metadata"].get("nbgrader", {}).update(schema_version=version, points="many")

    return change


def with_huge_output(document):
    output = {"output_type": "stream", "name": "stdout", "text": ["x" * 99 + "\n"] * 400_000}
    nb.find(document, "mean")["outputs"] = [output]


@pytest.mark.parametrize(
    "change", [as_colab, with_other_kernel, with_schema(1), with_schema(9), with_huge_output]
)
def test_how_it_was_saved_does_not_matter(grade, blank, change):
    document = nb.answered(blank, **HALF_RIGHT)
    change(document)
    data = b"\xef\xbb\xbf" + nb.dump(document).replace(b"\n", b"\r\n").replace(b"\\n", b"\\r\\n")
    assert scores(grade(files={"hw.ipynb": data})) == {"mean": 2, "squares": 0}


def is_answer(cell):
    return cell["source"].startswith(("def ", "Because."))


def copied(cells, index, other):
    cells.insert(other, copy.deepcopy(cells[index]))


def moved(cells, index, other):
    cells.insert(other, cells.pop(index))


def deleted(cells, index, other):
    if not is_answer(cells[index]):
        del cells[index]


def made_markdown(cells, index, other):
    cells[index]["cell_type"] = "markdown"


def stripped(cells, index, other):
    cells[index]["metadata"] = {}
    cells[index].pop("id", None)


def retyped(cells, index, other):
    stripped(cells, index, other)
    cells[index]["source"] = cells[index]["source"].replace(", ", ",") + "\n"


def split(cells, index, other):
    first, _, rest = cells[index]["source"].rpartition("\n")
    if first and rest:
        cells[index]["source"] = first
        second = (
            copy.deepcopy(cells[index]) if other % 2 else nb.cell(cells[index]["cell_type"], "")
        )
        cells.insert(index + 1, {**second, "id": "new-id", "source": rest})


ACCIDENTS = [copied, moved, deleted, made_markdown, stripped, retyped]


@pytest.mark.parametrize("accident", [*ACCIDENTS, split])
def test_each_accident_on_each_cell(grade, right, accident):
    for index in range(len(right["cells"])):
        for other in (0, len(right["cells"])):
            document = copy.deepcopy(right)
            accident(document["cells"], index, other)
            result = grade(document)
            assert scores(result) == FULL, (index, other)
            assert sum(cell.placed.run_as == "test" for cell in result.notebooks[0].cells) == 2


@settings(max_examples=3 * settings().max_examples)
@given(
    st.lists(
        st.tuples(st.sampled_from(ACCIDENTS), st.integers(0, 99), st.integers(0, 99)), max_size=8
    ),
    st.booleans(),
    st.none() | st.integers(0, 10),
)
@example([(made_markdown, 4, 0)], False, 4)
@example([(made_markdown, 1, 0)], False, 1)
@example([(moved, 4, 5), (stripped, 1, 0), (copied, 4, 1)], False, 2)
def test_random_accidents_do_not_change_a_score(grade, blank, accidents, is_right, split_at):
    document = nb.answered(blank, **(RIGHT if is_right else HALF_RIGHT), why="Because.")
    cells = document["cells"]
    for accident, index, other in accidents:
        accident(cells, index % len(cells), other % len(cells))
    if split_at is not None:
        split(cells, split_at % len(cells), split_at)
    result = grade(document)
    assert scores(result) == {"mean": 2, "squares": 3 * is_right}
    assert mark(result, "why").score is None


def test_the_repair_is_noted(grade, right):
    del right["cells"][nb.index_of(right, "test_mean")]
    nb.find(right, "squares")["cell_type"] = "markdown"
    assert grade(right).notes == (
        "the test test_mean was missing, and was put back",
        "the answer squares had become a markdown cell",
    )


def test_edited_tests_and_data_are_restored(grade, blank):
    document = nb.answered(blank, mean="return 0", squares="return x")
    nb.find(document, "test_mean")["source"] = "pass"
    nb.find(document, "data")["source"] = "SAMPLE = np.array([1, 4, 36])"
    assert scores(grade(document)) == {"mean": 0, "squares": 0}


def test_what_is_added_to_a_locked_cell_is_kept(grade, blank):
    document = nb.answered(blank, **{**RIGHT, "mean": "return statistics.fmean(x) * ONE"})
    nb.find(document, "data")["source"] += "\nimport statistics\nONE = SAMPLE[0]"
    assert scores(grade(document)) == FULL


@pytest.mark.parametrize("position", [2, 5, 11])
def test_an_answer_in_a_new_cell_replaces_its_stub(grade, blank, position):
    document = nb.answered(blank, squares=RIGHT["squares"])
    document["cells"].insert(position, nb.code("def mean(x):\n    return np.mean(x)"))
    assert scores(grade(document)) == FULL


def test_a_students_own_order_counts_where_it_is_needed(grade, blank):
    document = nb.answered(blank, **{**RIGHT, "mean": "return np.sqrt(squares(x)).mean()"})
    moved(document["cells"], nb.index_of(document, "squares"), 3)
    assert scores(grade(document)) == FULL


def test_a_written_answer_beside_its_cell_is_not_a_blank(grade, right):
    assert mark(grade(right), "why").score == 0
    below = copy.deepcopy(right)
    below["cells"].append(nb.text("Because."))
    right["cells"][-2]["source"] += " Because."
    assert [mark(grade(document), "why").score for document in (below, right)] == [None, None]


def test_what_cannot_be_graded_is_held(grade, right, blank):
    other = nb.answered(blank, **HALF_RIGHT)
    for files, cause in [
        ({}, "no notebook"),
        ({"hw.pdf": b"%PDF"}, "no notebook"),
        ({"hw.ipynb": b""}, "hw.ipynb is an empty file"),
        ({"hw.ipynb": nb.dump(right)[:-50]}, "not valid JSON"),
        ({"hw.ipynb": blank, "hw (2).ipynb": b"{"}, r"hw \(2\).ipynb is not valid JSON"),
        ({"hw.ipynb": nb.notebook([nb.code("print('week 2')")])}, "none of the exercises"),
        ({"hw.ipynb": right, "hw (2).ipynb": other}, "differ, and either could be"),
    ]:
        with pytest.raises(Held, match=cause):
            grade(files=files)


def test_harmless_other_notebooks_are_passed_over(grade, right, blank):
    scratch = nb.notebook([nb.code("1 + 1")])
    files = {"hw.ipynb": blank, "a.ipynb": right, "b.ipynb": right, "Untitled.ipynb": scratch}
    result = grade(files=files)
    assert (scores(result), shown(result)) == (FULL, "")


def test_links_out_and_oversized_folders_are_held(tmp_path):
    write(tmp_path, {"secret": "x", "in/real": "1", "in/.ipynb_checkpoints/old.ipynb": "2"})
    (tmp_path / "in/inner").symlink_to("real")
    os.mkfifo(tmp_path / "in/pipe")
    assert read_submission(tmp_path / "in") == {"real": b"1", "inner": b"1"}
    for target, cause in [("../secret", "leads out"), ("..", "leads out"), (".", "deep")]:
        (tmp_path / "in/link").symlink_to(target)
        with pytest.raises(Held, match=cause):
            read_submission(tmp_path / "in")
        (tmp_path / "in/link").unlink()
    os.truncate(tmp_path / "in/real", MAX_BYTES + 1)
    with pytest.raises(Held, match="larger than 256 MB"):
        read_submission(tmp_path / "in")
