"""Cells do in our runner what they do in a real Jupyter kernel. corpus.py describes the cases."""

import itertools
import re
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path

import pytest

from tests.kernel.corpus import as_document, read_corpus
from tests.kernel.jupyter import run_in_jupyter
from tests.kernel.modes import MODES, grader_in
from tests.support import notebooks as nb
from tests.support.courses import generate, mlgrader, plain_course
from tests.support.engine import load

# Each deliberate difference, with the words in which docs/nbgrader.md admits it.
DIFFERENCES = {
    "crash": "the notebook is replayed without it",
    "failed-import": "After a failed import, all of it does",
    "installs": "A command that installs packages",
    "later-definitions": "its later definitions still run",
    "network": "uses the network",
    "joblib": "joblib runs its jobs in turn",
    "said-once": "is only an error",
    "scripts": "JavaScript and widgets",
    "sessions": "start a session or a terminal, list processes, or look up its user",
    "tmp": "`/tmp` and `/dev/shm` are closed",
    "updates": "updates a display of an earlier cell",
    "seeded": "Random numbers have no seed",
}
CASES, NOTEBOOKS = read_corpus()
DURATION = re.compile(r"[\d.]+(e[+-]\d+)? ?[nμµum]?s\b")


def seen(cell, run):
    """What is compared of one cell's run."""
    stdout = "".join(data["text/plain"] for kind, data in run.outputs if kind == "stdout")
    # Jupyter runs `!` commands on a terminal, which ends lines in its own way.
    stdout = stdout.replace("\r\n", "\n")
    facts = {
        "stdout": DURATION.sub("<time>", stdout) if cell.timed else stdout,
        "stderr": any(kind == "stderr" for kind, _ in run.outputs),
        "displays": [
            # Our outputs always have a plain text, if only an empty one.
            (kind, data.get("text/plain", ""), sorted({"text/plain", *data}))
            for kind, data in run.outputs
            if kind in ("display", "result")
        ],
        "errors": [failure.kind for failure in run.failures],
    }
    if cell.ordered:
        facts["order"] = [kind for kind, _ in itertools.groupby(kind for kind, _ in run.outputs)]
    return facts


def with_set_up(case, per_cell):
    """The case's part of a list that has an item for each cell of its notebook."""
    return [per_cell[0], *per_cell[case.start : case.start + len(case.cells)]]


def mismatches(cells, their_runs, our_runs):
    for cell, their_run, our_run in zip(cells, their_runs, our_runs, strict=True):
        theirs, ours = seen(cell, their_run), seen(cell, our_run)
        lines = [
            f"{aspect}\n  Jupyter: {theirs[aspect]!r}\n  ours:    {ours[aspect]!r}"
            for aspect in theirs
            if theirs[aspect] != ours[aspect]
        ]
        if lines:
            errors = [f"we raised {failure.summary()}" for failure in our_run.failures]
            yield "\n".join([re.sub(r"(?m)^", "| ", cell.source), *lines, *errors])


@pytest.fixture(scope="module")
def jupyter(request, tmp_path_factory):
    """Kernels take half of the time, so those of the selected cases run in the background."""
    home = tmp_path_factory.mktemp("home")
    background = ThreadPoolExecutor(1)

    @cache
    def start(name):
        return background.submit(run_in_jupyter, [cell.source for cell in NOTEBOOKS[name]], home)

    for item in request.session.items:
        if getattr(item, "function", None) is test_case:
            start(item.callspec.params["case"].notebook)
    yield lambda name: start(name).result()
    background.shutdown(cancel_futures=True)


@pytest.fixture(scope="module")
def course(tmp_path_factory):
    """One assignment holds every notebook, so that a mode needs only one fork server."""
    folder = tmp_path_factory.mktemp("corpus")
    documents = {f"{name}.ipynb": as_document(cells) for name, cells in NOTEBOOKS.items()}
    generate(folder, "corpus", documents)
    return folder


@pytest.fixture(scope="module", params=MODES)
def mode(request):
    return request.param


@pytest.fixture(scope="module")
def runner(course, mode):
    with grader_in(mode, load(course, "corpus")) as grader:

        @cache
        def run(name):
            file = course / "release/corpus" / f"{name}.ipynb"
            result = grader.grade({file.name: file.read_bytes()})
            [graded] = [notebook for notebook in result.notebooks if notebook.name == name]
            sources = [cell.placed.cell.source for cell in graded.cells[:-1]]
            assert sources == [cell.source for cell in NOTEBOOKS[name]]
            return [cell.run for cell in graded.cells]

        yield run


@pytest.mark.parametrize("case", CASES, ids=lambda case: case.name)
def test_case(case, mode, jupyter, runner):
    ours = with_set_up(case, runner(case.notebook))
    cells = with_set_up(case, NOTEBOOKS[case.notebook])
    theirs = with_set_up(case, jupyter(case.notebook))
    for cell, run in zip(cells, theirs, strict=True):
        facts = seen(cell, run)
        meant = ([cell.raises] if cell.raises else [], cell.stderr)
        assert (facts["errors"], facts["stderr"]) == meant, f"the case is wrong: {cell}\n{run}"
    found = list(mismatches(cells, theirs, ours))
    if key := case.differences.get(mode):
        assert found, f"the difference {key!r} is gone"
    elif found:
        pytest.fail("\n\n".join(found), pytrace=False)


def test_a_handout_may_import_main(tmp_path):
    """Not among the cases: the grader looks up a handout's imports, so a fault would stop them all."""
    test = nb.asserts("test_main", 1, "import __main__\nassert __main__.SIZE == 3")
    plain_course(tmp_path, [nb.given("size", "SIZE = 3"), test])
    mlgrader(tmp_path, "score", "hw", "source/hw", "--min-score", 1)


@pytest.mark.parametrize("key", DIFFERENCES)
def test_a_difference_is_documented(key):
    page = (Path(__file__).parents[2] / "docs/nbgrader.md").read_text(encoding="utf-8")
    assert DIFFERENCES[key] in " ".join(page.split())


def test_cases_declare_just_the_documented_differences():
    assert {key for case in CASES for key in case.differences.values()} == set(DIFFERENCES)


def test_no_two_cases_share_a_name():
    assert [name for name, uses in Counter(case.name for case in CASES).items() if uses > 1] == []
