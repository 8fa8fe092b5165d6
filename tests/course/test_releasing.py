"""Which files a release gets, and that none of them holds a secret."""

import gzip
import html
import io
import re
import tarfile
import zipfile

import pytest

from autograder.course.build.release.searching import Search
from autograder.errors import Refusal
from tests.support import notebooks as nb
from tests.support.authored import (
    ANSWER,
    CHECKS,
    DEFINITION,
    HEAD,
    SEED,
    SOLUTION,
    author,
    ipynb,
    prepared,
)
from tests.support.courses import mlgrader

TEXT = "# %% [markdown]\n# "
CODE = "# %%\n"
MODEL = "The median resists outliers, since moving one point far away changes no rank at all"
WRITTEN = f'# %% [markdown] answer="why" points=1\n# **Because** $m$ is robust.\n# {MODEL}.'
HIDDEN = "assert spread([1234, 5678, 91011]) == 89777"
TEST = f'# %% test="t" points=1\n### BEGIN HIDDEN TESTS\n{HIDDEN}\n### END HIDDEN TESTS'


def zipped(**files):
    with zipfile.ZipFile(data := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return data.getvalue()


def tarred(content):
    with tarfile.open(fileobj=(data := io.BytesIO()), mode="w:gz") as archive:
        member = tarfile.TarInfo("old.txt")
        member.size = len(content)
        archive.addfile(member, io.BytesIO(content))
    return data.getvalue()


def highlighted(code):
    return "<html><pre>" + re.sub(r"\w+", r'<span class="n">\g<0></span>', code) + "</pre>"


def strays(root, cell, *names):
    with pytest.raises(Refusal, match="nothing in the release names") as refusal:
        prepared(root, ANSWER, cell, files=dict.fromkeys(names, "1"))
    return re.search(r"names: (.*)\. If students", str(refusal.value))[1]


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        (CODE + 'load("./data/a.csv")', "data/a.csv"),
        (CODE + 'load("data/" + name)', "data/a.csv"),
        (CODE + 'x = f"data/{n}.csv"', "data/a.csv"),
        (CODE + 'x = "fold_%d.csv" % n', "fold_1.csv"),
        (CODE + 'x = "fold_{}.csv".format(n)', "fold_1.csv"),
        (CODE + 'x = Path("data") / name', "data/deep/a.csv"),
        (CODE + 'x = os.path.join("data", name)', "data/a.csv"),
        (CODE + 'd = "data"\n\n# %%\nx = f"{d}/a.csv"', "data/a.csv"),
        (CODE + 'DATA_DIR = "data"', "data/a.csv"),
        (CODE + 'os.listdir("data")', "data/a.csv"),
        (CODE + 'Images(root="data")', "data/a.png"),
        (CODE + 'glob.glob("*.csv")', "a.csv"),
        (CODE + 'Path("data").rglob("*.csv")', "data/deep/a.csv"),
        (CODE + r'x = "data\\a.csv"', "data/a.csv"),
        (CODE + 'print("Rows: " + str(len(read("my data.csv"))))', "my data.csv"),
        (CODE + 'x = "cafe\u0301.csv"', "caf\u00e9.csv"),
        (CODE + "# %run tools", "tools.py"),
        (CODE + "# !head -n 3 a.csv", "a.csv"),
        (CODE + "from lib import tools", "lib/tools.py"),
        (CODE + 'importlib.import_module("tools")', "tools.py"),
        (CODE + 'sys.path.insert(0, "lib")', "lib/tools.py"),
        (TEXT + "![](img/a%20b.png)", "img/a b.png"),
        (TEXT + '<img width=9 src="img/a.png">', "img/a.png"),
        (TEXT + "Read *notes.pdf*.", "notes.pdf"),
        (TEXT + "The tables are in `data/`.", "data/a.csv"),
        (TEXT + "See `my notes (2).pdf`.", "my notes (2).pdf"),
    ],
)
def test_a_named_file_is_released(tmp_path, cell, name):
    built = prepared(tmp_path, ANSWER, cell, files={name: "1"})
    assert built.release[name] == built.source[name] == b"1"


@pytest.mark.parametrize(
    ("cell", "name"),
    [
        (TEXT + "The data has many solutions.", "solutions/a.csv"),
        (TEXT + "The variable `solutions` is a list.", "solutions"),
        (CODE + 'plt.title("solutions"); table["solutions"]', "solutions/a.csv"),
        (CODE + 'x = "solutions" + name', "solutions/a.csv"),
        (CODE + 'x = f"solutions{n}"', "solutions/a.csv"),
        (CODE + 'load_iris()["data"]; dataset.get("data")', "data/a.csv"),
        (CODE + 'load("out.csv")', "holdout.csv"),
        (CODE + 'load("holdout.csv.gz")', "holdout.csv"),
        (CODE + 'load("data/holdout.csv")', "holdout.csv"),
        (CODE + 'load("https://example.org/holdout.csv")', "holdout.csv"),
        (CODE + 'load("data/train.csv")', "data/holdout.csv"),
        (CODE + 'load(Path("data") / "train.csv")', "data/holdout.csv"),
        (CODE + 'load(os.path.join("data", "train.csv"))', "data/holdout.csv"),
        (CODE + 'load(f"{name}.csv"); load(name + ".csv")', "holdout.csv"),
        (CODE + 'load(f"data/{name}.csv")', "data/solutions.pdf"),
        (CODE + 're.match("h.*", text); re.sub(".*v", "", text)', "holdout.csv"),
        (TEXT + "Hand in no *.csv files.", "holdout.csv"),
        (CODE + "import tools", "solutions/tools.py"),
    ],
)
def test_any_other_file_stops_the_build(tmp_path, cell, name):
    assert strays(tmp_path, cell, name) == name


def test_all_strays_are_named_at_once_with_any_secret_mention(tmp_path):
    many = [f"scans/{number}.png" for number in range(9)]
    test = TEST.replace(HIDDEN, 'load("holdout.csv")')
    listed = strays(tmp_path, test, "holdout.csv", "notes.txt", *many)
    assert re.fullmatch(r"holdout.csv \(named only .*py, line 10\), notes.txt, scans/", listed)


def test_modules_name_files_in_turn_but_not_from_their_solutions(tmp_path):
    files = {
        "lib/__init__.py": "from . import tools",
        "lib/tools.py": 'W = Path(__file__).parent / "w.npy"',
        "lib/w.npy": "1",
    }
    assert (
        files.keys() < prepared(tmp_path, ANSWER, CODE + "import lib", files=files).release.keys()
    )
    files["lib/tools.py"] = "### BEGIN SOLUTION\n" + files["lib/tools.py"] + "\n### END SOLUTION"
    with pytest.raises(Refusal, match=r"lib/w.npy \(named only .*tools.py, line 2"):
        prepared(tmp_path, ANSWER, CODE + "import lib", files=files)


def test_build_says_what_it_released_and_a_wildcard_takes_nothing_private(tmp_path):
    own = ["a.csv", "README.md", "Private/b.csv", "data/private/c.csv", "drafts/d.py", ".env"]
    own += [f"data/{number}.csv" for number in range(4)]
    checks = CHECKS + 'RELEASE = ["**"]\nGENERATED = {"made.csv": "1"}'
    folder = author(tmp_path, ANSWER, checks=checks, files={name: name for name in own})
    (folder / "link.csv").symlink_to("Private/b.csv")
    (folder / "state").symlink_to("../../.mlgrader")
    out = mlgrader(tmp_path, "build").out
    assert "Released: week.ipynb, README.md, a.csv, data/ (4 files), made.csv, the stud" in out
    withheld = "Private/b.csv, checks.py, data/private/c.csv, drafts/d.py, link.csv, notebook.py"
    assert f"Not released: {withheld}, state/" in out
    for step in ("source", "release"):
        names = {path.name for path in (tmp_path / step).rglob("*")}
        assert not names & {"b.csv", "c.csv", "d.py", ".env", "link.csv", "seed", "checks.py"}
    assert not list((tmp_path / "release").rglob("built.*"))


@pytest.mark.parametrize(
    ("cell", "listed", "reason"),
    [
        (CODE + 'load("private/y.csv")', "", "notebook.py, line 9: this names private/y.csv"),
        (CODE + 'load("link.csv")', "", "this names link.csv, which is never released"),
        (CODE + "import checks", "", "this names checks.py"),
        (TEXT + "![](private/y.csv)", "", "this names private/y.csv"),
        (TEST.replace(HIDDEN, 'load("private/y.csv")'), "", "no notebook can read"),
        (TEXT, 'RELEASE = ["PRIVATE"]', "checks.py, line 11: 'PRIVATE' in RELEASE is never"),
        (TEXT, 'RELEASE = ["link.csv"]', "is never released"),
        (TEXT, 'RELEASE = ["notebook.py"]', "is never released"),
        (TEXT, 'RELEASE = ["../other"]', "matches no file"),
        (TEXT, 'GENERATED = {"private/z": ""}', "Choose another name"),
        (TEXT, 'GENERATED = {"week.ipynb": ""}', "a file that build writes"),
    ],
)
def test_what_is_private_cannot_be_asked_for(tmp_path, cell, listed, reason):
    folder = author(tmp_path, files={"private/y.csv": "1"})
    (folder / "link.csv").symlink_to("private/y.csv")
    with pytest.raises(Refusal, match=reason):
        prepared(tmp_path, ANSWER, cell, checks=CHECKS + listed)


LABELS = "id,label\n1,benign\n2,malignant\n3,benign\n"
OUTPUT = {"output_type": "stream", "name": "stdout", "text": SOLUTION}
LEAKS = {
    "export.html": (highlighted(SOLUTION).replace("[", "&#91;"), "the model answer to spread"),
    "prose.html": (f"<p><b>Because</b> m is robust. {html.escape(MODEL)}.</p>", "answer to why"),
    "old.zip": (zipped(**{"checks.py": HEAD + CHECKS}), "checks.py in old.zip would hold the ref"),
    "deep.zip": (zipped(inner=zipped(a=HIDDEN)), "a in inner in deep.zip would hold the hidden"),
    "old.tgz": (tarred(SOLUTION.encode()), "old.txt in old.tgz would hold the model"),
    "seed.gz": (gzip.compress(SEED.encode()), "the secret seed"),
    "wide.txt": (SOLUTION.encode("utf-16"), "the model answer"),
    "bare.txt": (SOLUTION.encode("utf-16-be"), "the model answer"),
    "ran.ipynb": (ipynb(nb.code("show()") | {"outputs": [OUTPUT]}), "the model answer"),
    "other.ipynb": (ipynb(nb.written("q", 1)), "a notebook with answer cells"),
    "fast.pyx": ("### BEGIN SOLUTION\nx = 1\n### END SOLUTION", "the markers of a solution"),
    "README.md": ("<!-- begin solution -->\n7", "the markers of a solution"),
    "tools.py": (DEFINITION.replace("spread", "f").replace("SOLUTION", "X"), "the model answer"),
    "sealed.7z": (b"7z\xbc\xaf\x27\x1c", "cannot be checked"),
    "nested.gz": (zipped(a=zipped(a=zipped(a=zipped(a=zipped(a="1"))))), "more than 4 deep"),
}


@pytest.mark.parametrize("name", LEAKS)
def test_even_a_listed_file_may_hold_no_secret(tmp_path, name):
    content, reason = LEAKS[name]
    files, checks = {name: content}, f"{CHECKS}RELEASE = [{name!r}]"
    with pytest.raises(Refusal, match=reason):
        prepared(tmp_path, ANSWER, WRITTEN, TEST, files=files, checks=checks)


def test_a_copy_of_a_private_file_must_be_listed_by_its_own_name(tmp_path):
    files = {"data/a.csv": LABELS, "drafts/a.csv": LABELS}
    with pytest.raises(Refusal, match=r'delete drafts/a.csv, or put RELEASE = \["data/a.csv"\]'):
        prepared(tmp_path, ANSWER, files=files, checks=CHECKS + 'RELEASE = ["data/*.csv"]')
    prepared(tmp_path, ANSWER, files=files, checks=CHECKS + 'RELEASE = ["data/a.csv"]')


def test_the_readme_names_files_and_requirements_need_no_mention(tmp_path):
    files = {"README.md": "![](img/a.png)", "img/a.png": "1", "requirements.txt": "numpy"}
    assert files.keys() < prepared(tmp_path, ANSWER, files=files).release.keys()


def test_a_class_is_secret_but_for_the_methods_that_are_given(tmp_path):
    given = "    def __init__(self, rate=1):\n        self.rate, self.steps_taken = rate, 0\n"
    body = "return self.rate * np.asarray(x).sum()"
    checks = (
        f"def fit(Model, x): return Model().fit(x)\nclass Model:\n{given}    def fit(self, x):\n        {body}\n"
        + CHECKS.replace("spread, points=3", "Model, points=3, drive=fit")
    )
    cell = f"{CODE}class Model:\n{given}    def fit(self, x):\n        ### BEGIN SOLUTION\n"
    cell += "        return sum(x)\n        ### END SOLUTION\n# See notes.txt"
    assert prepared(tmp_path, cell, checks=checks, files={"notes.txt": ""}).checks.given == {
        "__init__"
    }
    with pytest.raises(Refusal, match=r"notes\.txt would hold the reference for Model"):
        prepared(tmp_path, cell, checks=checks, files={"notes.txt": body})


def test_a_hidden_test_may_repeat_a_public_one(tmp_path):
    built = prepared(tmp_path, ANSWER, f"{TEST}\n{HIDDEN}")
    assert built.release["week.ipynb"].count(HIDDEN.encode()) == 1


@pytest.mark.parametrize("offset", range(8))
def test_a_large_file_is_searched_at_every_alignment(offset):
    search, filler = Search(["something else entirely", "fifteen_letters"]), b"0.25," * 20_000
    assert search.first_in(b"1" * offset + filler + b"fifteen_ letters") == 1
    assert search.first_in(b"1" * offset + filler + b"fifteen_letter") is None
