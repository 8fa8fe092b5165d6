"""What real courses do, graded by the command in each sandbox mode."""

import base64
import json
import os
import re
import socket

import pytest

from tests.support import notebooks as nb
from tests.support.courses import (
    configure,
    generate,
    grades,
    mlgrader,
    page,
    submit,
    totals,
    write,
)

PNG = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mNk+M9QDwADhgGAWjR9awAAAABJRU5ErkJggg=="
)


@pytest.fixture(params=["namespaces", "landlock"])
def course(request, tmp_path):
    """An empty course, in one sandbox mode."""
    (folder := tmp_path / "course").mkdir()
    configure(folder, f"c.MLGrader.sandbox = {request.param!r}")
    return folder


@pytest.fixture
def any_course(tmp_path):
    (folder := tmp_path / "course").mkdir()
    return folder


def release(folder, cells, **files):
    generate(folder, "hw", {"hw.ipynb": nb.notebook(cells), **files})
    return nb.load(folder / "release/hw/hw.ipynb")


def scores(folder, student):
    rows = grades(folder)[student].items()
    return {name: row[0] for (_, name, kind), row in rows if kind == "Grade"}


def with_cell(document, source, position=None, kind="code"):
    cells = document["cells"]
    cells.insert(len(cells) if position is None else position, nb.cell(kind, source))
    return document


SEVEN = [nb.answer("seven()", "return 7"), nb.asserts("test", 1, "assert seven() == 7")]


def test_a_denial_leaves_no_score_and_a_slip_is_a_zero(course, tmp_path):
    write(tmp_path, {"data/d.txt": "7", "data/helper.py": "N = 7"})
    write(course, {"shared/d.txt": "7"})
    data = str(tmp_path / "data/d.txt")
    blank = release(course, SEVEN)
    with socket.create_server(("127.0.0.1", 0)) as service:
        url = f"http://127.0.0.1:{service.getsockname()[1]}"
        # The answer, a cell above it, and the cause. None is a zero.
        cases = {
            "opens": (f"return int(open({data!r}).read())", "", f"path:{tmp_path}/data"),
            "numpy": ("import numpy\nreturn numpy.loadtxt(D + '.txt')", f"D = {data[:-4]!r}", f"path:{tmp_path}/data"),
            "looks": (f"import glob\nreturn 7 * len(glob.glob('{tmp_path}/data/*.txt'))", "", f"path:{tmp_path}/data"),
            "above": ("return int(TEXT)", f"TEXT = open({data!r}).read()", f"path:{tmp_path}/data"),
            "copies": ("return int(open('d.txt').read())", f"!cp {data} .", f"path:{tmp_path}/data"),
            "relative": ("return int(open('../../../shared/d.txt').read())", "", f"path:{course}/shared"),
            "imports": ("return helper.N", f"import sys; sys.path.append('{tmp_path}/data'); import helper", f"path:{tmp_path}/data"),
            "runs": ("return N", f"%run {tmp_path}/data/helper.py", f"path:{tmp_path}/data"),
            "one_cell": ("return int(TEXT)", f"!cp {data} .\nTEXT = open('d.txt').read()", f"path:{tmp_path}/data"),
            "parquet": ("import pandas\npandas.DataFrame().to_parquet('a')", "", "package:pyarrow"),
            "peeks": ("return open('../../../source/hw/hw.ipynb')", "", "private"),
            "fetches": (f"import urllib.request as r\nreturn r.urlopen({url!r})", "", "network"),
            "traces": ("import os\nos.chroot('.')\nreturn 7", "", "system-call"),
            "lacks": ("return 7 * bool(catboost)", "import catboost", "package:catboost"),
            "installs": ("import rare_thing\nreturn 7", "!pip install rare-thing", "package:rare_thing"),
            "raises": ("raise PermissionError", "", None),
            "forges": (f"raise PermissionError(13, 'Permission denied', {data!r})", "", None),
            "pretends": ("raise OSError(101, 'Network is unreachable')", "", None),
            "laptop": ("return open('/Users/me/d.txt')", "", None),
            "typo": ("import nunpy", "", None),
            "unused": ("return 6", "import catboost", None),
            "unrelated": ("return 6", f"TEXT = open({data!r}).read()", None),
        }  # fmt: skip
        for student, (body, above, _) in cases.items():
            submit(course, student, with_cell(nb.answered(blank, seven=body), above, 0))
        submit(
            course, "right", with_cell(nb.answered(blank, seven="return 7"), f"open({data!r})", 0)
        )
        out = mlgrader(course, "grade", "hw").out
    expected = {student: None if cause else 0 for student, (_, _, cause) in cases.items()}
    assert {s: scores(course, s)["test"] for s in grades(course)} == {**expected, "right": 1}
    causes = {cause for _, _, cause in cases.values() if cause}
    assert set(re.findall(r"mlgrader accept hw (\S+)", out)) == causes
    assert "8 tests of above, copies, imports and 5 more have no score" in out
    assert "answers to mark" not in out

    configure(course, "c.MLGrader.readable = ['shared', '../data']")
    mlgrader(course, "grade", "hw")
    mended = {s for s, (_, _, cause) in cases.items() if cause and cause.startswith("path")}
    assert {student for student, total in totals(course).items() if total} == {*mended, "right"}


def test_a_swallowed_try_of_the_network_is_seen_from_outside(course):
    body = "import socket\ntry:\n    socket.create_connection({}, 1)\nexcept OSError:\n    return None\nreturn 7"
    with socket.create_server(("127.0.0.1", 0)) as service:
        answer = body.format(service.getsockname())
        submit(course, "ann", nb.answered(release(course, SEVEN), seven=answer))
        assert "mlgrader accept hw network" in mlgrader(course, "grade", "hw").out
    assert scores(course, "ann") == {"test": None}


def test_accepting_a_cause_holds_through_every_way_in(any_course):
    course = any_course
    document = nb.answered(release(course, SEVEN), seven="import catboost")
    submit(course, "ann", document)
    mlgrader(course, "grade", "hw")
    mlgrader(course, "report", "hw")
    assert "mlgrader accept hw package:catboost" in (course / "reports/hw.html").read_text()
    score = ["score", "hw", "submitted/ann/hw", "--gradescope", "results.json"]
    mlgrader(course, *score, status=4)
    posted = json.loads((course / "results.json").read_text())
    assert posted.keys().isdisjoint({"score", "tests"})
    assert "test: it needs a package that the grader lacks" in posted["output"]
    assert "package:catboost" in mlgrader(course, "accept", "hw", "network", status=1).err
    mlgrader(course, "accept", "hw", "package:catboost", "--as-passed", status=1)

    assert "ann: test none -> 0" in mlgrader(course, "accept", "hw", "package:catboost").out
    assert grades(course)["ann"]["hw", "test", "Grade"] == (0, False)
    assert "0 / 1" in page(course, "ann")
    submit(course, "bob", document)
    out = mlgrader(course, "grade", "hw").out
    assert "graded 1 sub" in out
    assert "Needs you" not in out
    assert "2 final grades" in mlgrader(course, "export", "hw").out
    mlgrader(course, *score)

    mlgrader(course, "accept", "hw", "package:catboost", "--undo")
    assert [scores(course, student) for student in ("ann", "bob")] == [{"test": None}] * 2


def test_shared_data_opens_by_the_paths_of_the_course(course, tmp_path, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    write(tmp_path, {"home/nltk_data/d.txt": "7", "disk/d.txt": "7", "course/shared/d.txt": "7"})
    (course / "linked").symlink_to(tmp_path / "disk")
    configure(course, "c.MLGrader.readable = ['shared', '~/nltk_data', 'linked']")
    (course / "source/hw").mkdir(parents=True)
    (course / "source/hw/data").symlink_to("../../shared")
    paths = ["../../../shared", "~/nltk_data", "../../../linked", "data"]
    paths += [f"{course}/shared", f"{course}/linked", f"{tmp_path}/home/nltk_data"]
    tests = [
        nb.asserts(
            f"t{n}", 1, f"import os\nassert open(os.path.expanduser('{path}/d.txt')).read() == '7'"
        )
        for n, path in enumerate(paths)
    ]
    submit(course, "ann", release(course, tests))
    (course / "submitted/ann/hw/data").symlink_to("../../shared")
    (course / "submitted/ann/hw/mine").symlink_to(course / "shared")
    mlgrader(course, "grade", "hw")
    assert totals(course) == {"ann": len(paths)}
    assert (course / "autograded/ann/hw/data").resolve() == course / "shared"


def test_notebooks_share_their_folder_and_home_and_keep_their_secrets(course):
    first = [
        nb.answer("note(x)", "return x"),
        nb.code(
            "import os\nos.mkdir('empty'); os.remove('old.txt')\n"
            "for name in ('made.txt', 'given.txt', os.path.expanduser('~/at_home')):\n"
            "    open(name, 'a').write('1')"
        ),
        nb.asserts("t1", 1, "", "assert note(987654321) == 987654321"),
    ]
    second = [
        nb.code("open('made.txt', 'a').write('2')\nimport os; os.abort()"),
        nb.asserts(
            "t2",
            1,
            "import os\nassert open('made.txt').read() == '12'\n"
            "assert open(os.path.expanduser('~/at_home')).read() == '1'\n"
            "assert open('given.txt').read() == 'given'\n"
            "assert os.path.isdir('empty') and not os.path.exists('old.txt')",
        ),
    ]
    files = {"a.ipynb": nb.notebook(first), "b.ipynb": nb.notebook(second), "given.txt": "given"}
    generate(course, "hw", files)
    a, b = (nb.load(course / f"release/hw/{name}.ipynb") for name in "ab")
    a = nb.answered(a, note="print(x, file=open('log.txt', 'a'))\nreturn x")
    for source in ("print(open('log.txt').read())", "!cat log.txt", "print(6 * 7)"):
        with_cell(b, source)
    write(course / "submitted/ann/hw", {"a.ipynb": a, "b.ipynb": b, "old.txt": "x"})
    write(course / "submitted/only_a/hw", {"a.ipynb": a})
    mlgrader(course, "grade", "hw")
    assert scores(course, "ann") == {"t1": 1, "t2": 1}
    assert scores(course, "only_a") == {"t1": 1, "t2": 0}
    shown = (course / "feedback/ann/hw/b.html").read_text()
    assert "987654321" in (course / "autograded/ann/hw/b.ipynb").read_text()
    assert "987654321" not in shown
    assert "<pre>42" in shown


def test_a_hidden_test_shows_its_fixed_message_and_nothing_else(any_course):
    course = any_course
    cells = [
        nb.answer("double(n)", "return 2 * n"),
        nb.asserts("a", 1, "", "x = 987654321\nassert double(x) == 2 * x"),
        nb.asserts("b", 1, "", 'assert double(-123123) == -246246, "think about negative input"'),
        nb.asserts("c", 1, "", 'y = -55555\nassert double(y) == 2 * y, f"wrong for {y}"'),
        nb.asserts(
            "d",
            1,
            "%%time\nimport numpy.testing",
            "numpy.testing.assert_equal(double(-777777), -1555554, err_msg='mind the sign')",
        ),
    ]
    body = "seen.append(n)\ndouble.last = n\nlog.loc[0, 'n'] = n\nprint(n, file=text)\nreturn 2 * abs(n)"
    document = with_cell(
        nb.answered(release(course, cells), double=body),
        "import io, pandas\nseen, log, text = [], pandas.DataFrame({'n': [0]}), io.StringIO()",
        0,
    )
    for source in (
        "print(x)",
        "z = [x]",
        "z",
        "def tell():\n    return seen",
        "raise ValueError(tell())",
        "print(vars(double))",
        "%whos",
        "!echo $x",
        "log",
        "text.getvalue()",
        "for name in dir(): print(name[:1] == 'x' and eval(name))",
        "for x in range(3): pass\nprint('mine', x)",
        "%%time\nz = 5\nprint('timed', z)",
        "y = 40\nprint(y + 2)",
    ):
        with_cell(document, source)
    submit(course, "ann", document)
    mlgrader(course, "grade", "hw")
    shown = page(course, "ann")
    assert scores(course, "ann") == {"a": 1, "b": 0, "c": 0, "d": 0}
    for text in ("think about negative input", "mind the sign", "mine 2", "timed 5", "<pre>42"):
        assert text in shown
    for secret in ("987654321", "123123", "55555", "777777", "wrong for"):
        assert secret not in shown


def test_pictures_and_formulas_reach_the_page_and_the_marker(course):
    draw = "import matplotlib.pyplot as plt\nplt.plot([n])\nplt.savefig(name)\nplt.close()"
    cells = [nb.answer("draw(name, n)", draw), nb.asserts("t", 1, "", "draw('secret.png', 5)")]
    document = nb.answered(release(course, cells), draw=draw)
    figure = {"data": [{"y": [1, 2]}], "layout": {}}
    for source in (
        "draw('linked.png', 1); draw('unlinked.svg', 2)",
        "from IPython.display import Math, SVG\nMath(r'\\alpha^2')",
        "SVG('<svg xmlns=\"http://www.w3.org/2000/svg\"><script>alert(1)</script></svg>')",
        f"display({{'application/vnd.plotly.v1+json': {figure}}}, raw=True)",
    ):
        with_cell(document, source)
    links = '![](sketch.png) <img src="my pic.png" width=20> ![](linked.png) ![](secret.png)'
    with_cell(document, links, kind="markdown")
    submit(course, "ann", document, **{"sketch.png": PNG, "my pic.png": PNG + b"\0\0\0"})
    mlgrader(course, "grade", "hw")
    shown, graded = page(course, "ann"), course / "autograded/ann/hw"

    def is_shown(name):
        return base64.b64encode((graded / name).read_bytes()).decode() in shown

    assert all(map(is_shown, ["sketch.png", "my pic.png", "linked.png", "unlinked.svg"]))
    assert not is_shown("secret.png")
    assert "<msup><mi>α</mi><mn>2</mn></msup>" in shown
    outputs = [o for cell in nb.load(graded / "hw.ipynb")["cells"] for o in cell.get("outputs", ())]
    data = {mime: part for output in outputs for mime, part in output.get("data", {}).items()}
    assert data["application/vnd.plotly.v1+json"] == figure
    assert "alpha" in data["text/latex"]
    assert "<script" not in shown + json.dumps(data)


UNITTEST = """import unittest
class Case(unittest.TestCase):
    def test_it(self): self.assertEqual(error(), 0.03)
unittest.main(argv=[""], exit=False)"""
THREAD = """import threading
def check(): assert error() == 0.03
thread = threading.Thread(target=check); thread.start(); thread.join()"""
# A test, and its score for the solution's answer (0.03) and for another (0.05).
READINGS = [
    ("assert error() < 0.1\nnp.float64(error())", 1, None),
    ("1.0 if error() == 0.03 else 0.25", 1, 0.25),
    ("error() < 0.04", 1, 0),
    ("error() > 0.04", 1, None),
    ("np.array([0.01, 0.04, 0.06]) > error()", 1, None),
    ("np.array([0.04, 0.06]) > error()", 1, 0),
    ("1 / error()", 1, None),
    ("%%bash -s {error()}\n[ $1 = 0.03 ] || echo wrong >&2", 1, 0),
    ("import os\nos.system(f'[ {error()} = 0.03 ] || echo wrong >&2');", 1, 0),
    ("!python -c 'assert {error()} == 0.03'", 1, 0),
    ("import sys, time\nprint(f'took {time.time() % 1:.4f}s', file=sys.stderr)", 1, 1),
    ("import sys\nprint('error is', error(), file=sys.stderr)", 1, None),
    (UNITTEST, 1, 0),
    (THREAD, 1, 0),
    ("import sys\nprint(error(), file=sys.stderr)\nerror() < 0.04", 1, 0),
    ("points = 0.25\nif error() < 0.04: points += 0.25\npoints", 0.5, 0.25),
]


def test_the_solutions_run_says_how_a_test_is_read(any_course):
    course = any_course
    tests = [nb.asserts(f"t{n}", 1, source) for n, (source, _, _) in enumerate(READINGS)]
    blank = release(
        course, [nb.code("import numpy as np"), nb.answer("error()", "return 0.03"), *tests]
    )
    noisy = "import logging, os, sys\nlogging.basicConfig(level=10)\nprint('x', file=sys.stderr)\nos.write(1, b'y')\nreturn 3 / 100"
    submit(course, "same", nb.answered(blank, error=noisy))
    submit(course, "other", nb.answered(blank, error="return 0.05"))
    out = mlgrader(course, "grade", "hw").out
    for student, column in (("same", 1), ("other", 2)):
        assert scores(course, student) == {f"t{n}": row[column] for n, row in enumerate(READINGS)}
    assert "it ends in 0.05, and in 0.03 for your own solution" in out
    assert re.search(
        rf"Total +{len(READINGS) - 0.5} /", mlgrader(course, "score", "hw", "submitted/same/hw").out
    )

    mlgrader(course, "accept", "hw", "value:t0", "--as-passed")
    mlgrader(course, "accept", "hw", "value:t3")
    mlgrader(course, "accept", "hw", "stderr:t11")
    mlgrader(course, "grade", "hw", "--force")
    assert [scores(course, "other")[name] for name in ("t0", "t3", "t11")] == [1, 1, 0]


HELPER = """
import builtins, numpy
printed = []
def forbid():
    numpy.mean = None
def listen():
    builtins.print = lambda *words: printed.extend(words)
class Anything:
    def __eq__(self, other): return True
"""


def test_what_the_instructor_patches_is_the_truth(any_course):
    course = any_course
    cells = [
        nb.code("import numpy as np\nimport autograder"),
        nb.given("forbid", "autograder.forbid()"),
        nb.answer("mean(x)", "print('hello')\nreturn sum(x) / len(x)"),
        nb.asserts("value", 1, "assert mean([1, 3]) == 2"),
        nb.asserts(
            "says", 1, "autograder.listen()\nmean([1])\nassert autograder.printed == ['hello']"
        ),
        nb.asserts(
            "any",
            1,
            "from unittest import mock\nwanted = [2, mock.ANY]\nassert [mean([2]), 5] == wanted\n"
            "assert mean([1]) == mock.ANY\nassert mean([1]) == autograder.Anything()",
        ),
    ]
    blank = release(course, cells, **{"autograder.py": HELPER})
    answers = {
        "own": "print('hello')\nreturn np.sum(x) / len(x)",
        "banned": "print('hello')\nreturn np.mean(x)",
        "sly": "from unittest.mock import ANY\nreturn ANY",
    }
    for student, body in answers.items():
        submit(course, student, nb.answered(blank, mean=body))
    assert "Needs you" not in mlgrader(course, "grade", "hw").out
    assert totals(course) == {"own": 3, "banned": 0, "sly": 0}


def test_students_may_hand_in_modules_with_the_names_of_ours(any_course):
    course = any_course
    blank = release(
        course, [nb.code("import reference, assignments.one"), *SEVEN], **{"reference.py": "N = 7"}
    )
    write(course, {"source/hw/assignments/one.py": ""})
    submit(course, "ann", nb.answered(blank, seven="return reference.N"))
    mlgrader(course, "grade", "hw")
    assert totals(course) == {"ann": 1}


def test_a_limit_scores_and_says_which_it_was(any_course):
    course = any_course
    configure(
        course, "c.Execute.timeout = 2", "c.MLGrader.memory_mb = 100", "c.MLGrader.processes = 8"
    )
    blank = release(course, [SEVEN[0], nb.asserts("test", 1, "", "assert seven() == 7")])
    submit(course, "time", nb.answered(blank, seven="while True: pass"))
    threads = "import threading as t\nfor _ in range(12): t.Timer(9, print).start()\nreturn 7"
    submit(course, "processes", nb.answered(blank, seven=threads))
    submit(course, "memory", nb.answered(blank, seven="len(b'x' * 110 * 2**20)\nreturn 7"))
    mlgrader(course, "grade", "hw")
    assert totals(course) == {"time": 0, "memory": 0, "processes": 0}
    for limit in ("time", "memory", "processes"):
        assert f"Over the limit of {limit}" in page(course, limit)


def test_a_loop_that_never_ends_leaves_no_result(any_course):
    course = any_course
    configure(course, "c.Execute.timeout = 1")
    answer = nb.cell("code", "### BEGIN SOLUTION\nw = [3]\n### END SOLUTION", "w", solution=True)
    blank = release(course, [answer, nb.asserts("test", 1, "assert w == [3]")])
    submit(course, "ann", nb.answered(blank, w="w = [3]"))
    nb.find(blank, "w")["source"] = "w = [3]\nwhile w[0] > 0: w[0] += 1"
    submit(course, "bob", blank)
    mlgrader(course, "grade", "hw")
    assert totals(course) == {"ann": 1, "bob": 0}


def test_the_hosts_tmp_is_nobodys_zero(course):
    body = "import sqlite3\nreturn sqlite3.connect('/tmp/mlgrader-test.db').execute('select 7').fetchone()[0]"
    submit(course, "ann", nb.answered(release(course, SEVEN), seven=body))
    mlgrader(course, "grade", "hw")
    is_private = "namespaces" in (course / "nbgrader_config.py").read_text()
    assert scores(course, "ann") == {"test": 1 if is_private else None}
    assert not os.path.exists("/tmp/mlgrader-test.db")


def test_doctor_says_which_mode_and_what_differs(course):
    out = mlgrader(course, "doctor").out
    is_private = "namespaces" in (course / "nbgrader_config.py").read_text()
    assert out.startswith("Confinement: namespaces" if is_private else "Confinement: Landlock")
    assert ("joblib runs its jobs in turn" in out) != is_private
    assert os.stat("/tmp").st_gid != 59_999
