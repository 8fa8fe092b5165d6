"""`mlgrader score`, and students' text in each file that we write."""

import json
from html.parser import HTMLParser
from xml.etree import ElementTree

from autograder.engine.pool import Pool
from autograder.engine.results import Result
from autograder.errors import GraderError
from autograder.judge.storage import load_suite
from tests.support import notebooks as nb
from tests.support.courses import RIGHT, mlgrader, page, submit, totals, write

NAME = "least_squares"
FILES = ("--junit", "out/j.xml", "--gradescope", "out/g.json", "--json", "out/p.json")
NASTY = "\x00\x1b[2J\x08\ud800\uffff]]></pre><script>alert(1)</script><!--gap *--><img src=x onerror=a>&"


def read(course):
    suite = ElementTree.parse(course / "out/j.xml").find("testsuite")
    return suite, json.loads((course / "out/p.json").read_bytes())


def test_score_writes_each_format_and_records_nothing(built, solved):
    document = nb.rewritten(solved, standardise="return (queries - X.mean(0)) / X.std(0)")
    write(built, {"mine.ipynb": document})
    before = (built / "gradebook.db").read_bytes()
    run = mlgrader(built, "score", NAME, "mine.ipynb", *FILES, "--min-score", "19.5")
    suite, plain = read(built)
    assert "A constant column has deviation 0" in run.out
    assert (plain["status"], plain["score"], plain["max_score"]) == ("graded", 19.5, 26)
    assert [suite.get(key) for key in ("failures", "errors", "skipped")] == ["1", "0", "3"]
    assert suite.find("testcase[failure]").get("name") == "standardise[constant_column]"
    assert (built / "gradebook.db").read_bytes() == before
    assert (
        "below 20"
        in mlgrader(built, "score", NAME, "mine.ipynb", "--min-score", "20", status=3).err
    )


def test_practice_uses_other_inputs(built, solved):
    [exercise, *_] = load_suite((built / f".mlgrader/tests/{NAME}.json").read_bytes()).exercises
    known = {float(t.args[0][0]): t.answers[0] for case in exercise.cases for t in case.trials}
    write(built, {"mine.ipynb": nb.rewritten(solved, squared_risk=f"return {known}[y[0]]")})
    mlgrader(built, "score", NAME, "mine.ipynb", "--min-score", "20")
    assert "19 / 26" in mlgrader(built, "score", NAME, "mine.ipynb", "--practice").out


def test_no_score_is_written_for_a_hold_or_for_our_fault(plain, right, monkeypatch):
    write(plain, {"empty.ipynb": "", "hw.ipynb": right, "out/g.json": '{"score": 5}'})
    mlgrader(plain, "score", "hw", "empty.ipynb", *FILES, status=4)
    assert read(plain)[1]["status"] == "held"
    posted = json.loads((plain / "out/g.json").read_text())
    assert posted.keys().isdisjoint({"score", "tests"})
    assert "empty.ipynb is an empty file" in posted["output"]

    def fail(pool, assignment, files):
        if b"x * x" in files["hw.ipynb"]:
            raise GraderError("a grading process died")
        return Result(())

    monkeypatch.setattr(Pool, "_grade", fail)
    mlgrader(plain, "score", "hw", "hw.ipynb", *FILES, "--min-score", "1", status=5)
    suite, written = read(plain)
    assert (written["status"], written["score"], suite.get("errors")) == ("grader error", None, "1")
    submit(plain, "one", right)
    assert "the work of one, which has no score" in mlgrader(plain, "grade", "hw", status=1).err
    assert totals(plain) == {}


class Audit(HTMLParser):
    def __init__(self, html):
        super().__init__()
        self.dangers = []
        self.feed(html)

    def handle_starttag(self, tag, attributes):
        if tag in ("script", "iframe", "object", "link", "form", "svg"):
            self.dangers.append(tag)
        for name, value in attributes:
            is_remote = name == "src" and not value.startswith("data:image/")
            if name.startswith("on") or is_remote or "javascript:" in (value or ""):
                self.dangers.append((tag, name, value))


def test_students_text_stays_text(plain, blank):
    student = "<img src=x onerror=a>\"'"
    prose = f"{NASTY}\n\n[a](javascript:a) ![b](http://127.0.0.1/b) $\\text{{<script>}}$"
    body = f"raise ValueError({NASTY!a})"
    document = nb.answered(blank, **{**RIGHT, "squares": body}, why=prose)
    shows = f"from IPython.display import *\ndisplay(HTML({NASTY!a}), Markdown({NASTY!a}), Javascript('a'))"
    document["cells"].append(nb.code(f"{shows}\nprint({NASTY!a})"))
    submit(plain, student, document, **{"<svg onload=a>.ipynb": ""})
    printed = mlgrader(plain, "score", "hw", f"submitted/{student}/hw", *FILES).out
    suite, written = read(plain)
    gradescope = json.loads((plain / "out/g.json").read_bytes())["tests"][1]
    for text in (
        printed,
        suite.find("testcase/failure").text,
        written["tests"][1]["message"],
        gradescope["output"],
    ):
        assert "ValueError: \\x00\\x1b[2J\\x08\\ud800\\uffff]]></pre><script>" in text
    assert gradescope["output_format"] == "text"
    mlgrader(plain, "grade", "hw")
    mlgrader(plain, "report", "hw")
    graded = nb.load(plain / "autograded" / student / "hw/hw.ipynb")
    rendered = [cell["source"] for cell in graded["cells"] if cell["cell_type"] == "markdown"]
    for output in graded["cells"][-1]["outputs"]:
        rendered += [text for mime, text in output.get("data", {}).items() if mime != "text/plain"]
    for html in (page(plain, student), (plain / "reports/hw.html").read_text(), *rendered):
        assert Audit(html).dangers == []
    assert page(plain, student).count("<!--") == 1
    assert len(Audit(NASTY).dangers) == 3
