"""`collect` writes only names that every system can hold."""

import re
import zipfile

import pytest
from hypothesis import given
from hypothesis import strategies as st

from autograder.course.lms.portable import portable_paths
from tests.support.courses import mlgrader, totals


@pytest.mark.parametrize(
    "renames",
    [
        {"hw.ipynb": "hw.ipynb", "données/图 (1).png": "données/图 (1).png", "conv.py": "conv.py"},
        {'a:"<>|*?\\\n.txt': "a_________.txt", "end.": "end_", "gap /x": "gap_/x"},
        {"aux.py": "aux_.py", "COM1": "COM1_", "nul.tar.gz": "nul_.tar.gz"},
        {"a:b": "a_b_2", "a_b": "a_b", "Plot.png": "Plot_2.png", "plot.png": "plot.png"},
        {"Data/a": "Data_2/a", "Data/b": "Data_2/b", "data/a": "data/a"},
        {"Given.csv": "Given.csv", "given.csv": "given_2.csv"},
        {"Timestamp.txt": "Timestamp_2.txt"},
        {"x" * 255: "x" * 255, "X" * 255: "X" * 253 + "_2"},
    ],
)
def test_renames(renames):
    assert portable_paths(renames, ["Given.csv"], reserved=["timestamp.txt"]) == renames


_PIECES = st.sampled_from(["a", "A", "_", "_2", ":", "?", ".", " ", "nul", "É", "é"])
_NAMES = st.lists(_PIECES, min_size=1, max_size=3).map("".join).filter(lambda n: n.strip("."))


@given(st.sets(st.tuples(_NAMES, _NAMES).map("/".join), max_size=12))
def test_no_file_is_lost_and_a_second_pass_changes_nothing(paths):
    new = list(portable_paths(paths, (), ()).values())
    assert len({path.casefold() for path in new}) == len(paths)
    assert not any(re.search(r"[:?]|[. ](/|$)|(^|/)nul *([./]|$)", path) for path in new)
    assert list(portable_paths(new, (), ()).values()) == new


def test_collect_says_what_it_renamed(plain, plain_template):
    files = ["plot.png", "plot.png:Zone.Identifier", "why?.txt"]
    with zipfile.ZipFile(plain / "download.zip", "w") as download:
        folder = "Aux_7_assignsubmission_file"
        download.write(plain_template / "source/hw/hw.ipynb", f"{folder}/hw.ipynb")
        for name in files:
            download.writestr(f"{folder}/{name}", name)
    assert "aux_: why?.txt is now why_.txt" in mlgrader(plain, "collect", "hw", "download.zip").out
    names = sorted(path.name for path in (plain / "submitted/aux_/hw").iterdir())
    assert names == ["hw.ipynb", "plot.png", "why_.txt"]
    assert "1 unchanged" in mlgrader(plain, "collect", "hw", "download.zip").out
    mlgrader(plain, "grade", "hw")
    assert totals(plain) == {"aux_": 5}
