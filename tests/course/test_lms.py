"""Downloads from, and grades for, Canvas, Moodle and Blackboard."""

import csv
import io
import stat
import zipfile

import pytest

from tests.support import notebooks as nb
from tests.support.courses import RIGHT, configure, gradebook, mlgrader, submit, totals, write

CANVAS_BOOK = """\
Student,ID,SIS User ID,SIS Login ID,Section,Quiz (7),Homework HW (88),Current Score
,,,,,,Manual Posting,
    Points Possible,,,,,10.00,12.00,(read only)
"Müller, Zoë",101,s1,zm,A,7.50,,75.00
"Smith, Jr., Al",102,s2,as,A,8.00,,80.00
=1+1,103,s3,eq,B,,,
"Absent, Bo",104,s4,ba,B,,3.00,
"""
MOODLE_SHEET = """\
Identifiant,"Nom complet","Adresse de courriel",Statut,Note,"Note maximale","La note peut être modifiée","Dernière modification (note)",Commentaires
Participant501,"Zoë Müller",z@example.org,"Remis pour évaluation",,"6,00",Oui,-,"- bien"
Participant502,"Zoë Müller",y@example.org,"Remis pour évaluation",,"6,00",Oui,-,
Participant503,=1+1,x@example.org,"Pas de travail remis",,"6,00",Oui,-,
"""


@pytest.fixture
def five(blank):
    return nb.dump(nb.answered(blank, **RIGHT))


@pytest.fixture
def two(blank):
    return nb.dump(nb.answered(blank, mean=RIGHT["mean"]))


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def collect(course, files, status=0):
    (course / "download.zip").write_bytes(zipped(files))
    run = mlgrader(course, "collect", "hw", "download.zip", status=status)
    return run.out + run.err


def resaved(text, separator=",", encoding="utf-8", before="", newline="\n"):
    out = io.StringIO()
    csv.writer(out, delimiter=separator, lineterminator=newline).writerows(
        csv.reader(io.StringIO(text))
    )
    return (before + out.getvalue()).encode(encoding)


SAVED = [
    {},
    {"encoding": "utf-8-sig", "newline": "\r\n"},
    {"separator": ";", "encoding": "cp1252"},
    {"separator": "\t", "newline": "\n\n"},
    {"separator": ";", "before": "Grades, spring term;;\n;;\n"},
    {"separator": ";", "before": "sep=;\n"},
]


def exported(course, target, text, saved, *options):
    (course / "book.csv").write_bytes(resaved(text, **saved))
    run = mlgrader(course, "export", "--to", target, "--from", "book.csv", *options)
    data = (
        (course / "uploads" / f"{target}.csv").read_bytes().decode(saved.get("encoding", "utf-8"))
    )
    return list(csv.reader(io.StringIO(data), delimiter=saved.get("separator", ","))), run.err


def test_canvas_from_download_to_gradebook(plain, blank, five, two):
    helped = nb.answered(blank, **{**RIGHT, "mean": "import helper\nreturn helper.mean(x)"})
    first = {
        "müllerzoë_101_9001_hw.ipynb": two,
        "smithjral_LATE_102_9002_hw.ipynb": five,
        "11_103_9003_hw.ipynb": b"{",
        "readme.txt": b"",
    }
    said = collect(plain, first)
    assert "Canvas: 3 new" in said
    assert "readme.txt: its name does not say whose it is" in said
    again = {
        "müllerzoë_101_10004_hw-1.ipynb": nb.dump(helped),
        "müllerzoë_101_10005_helper-2.py": b"from numpy import mean",
        "müllerzoë_101_10006_timestamp.txt": b"2000-01-01",
    }
    assert "0 new, 1 resubmitted, 2 unchanged" in collect(plain, first | again)
    assert "0 resubmitted, 3 unchanged" in collect(plain, first)
    assert sorted(p.name for p in plain.glob("collected/hw/mullerzoe_101/*")) == ["10006", "9001"]
    assert sorted(p.name for p in plain.glob("submitted/mullerzoe_101/hw/*")) == [
        "helper.py",
        "hw.ipynb",
    ]

    configure(
        plain, "c.MLGrader.due = {'hw': '2027-02-01 UTC'}", "c.MLGrader.late_penalty_per_day = 0.25"
    )
    assert "smithjral_102: the LMS says late but not how late" in mlgrader(plain, "grade", "hw").out
    for saved in SAVED:
        rows, warnings = exported(plain, "canvas", CANVAS_BOOK, saved)
        assert [row[6] for row in rows[3:]] == ["10.00", "7.00", "", "3.00"]
        assert [row[0] for row in rows[3:6]] == ["Müller, Zoë", "Smith, Jr., Al", "'=1+1"]
        assert [row[5] for row in rows] == ["Quiz (7)", "", "10.00", "7.50", "8.00", "", ""]
        assert "scaled from 6 points to 12" in warnings
        assert "no total for 11_103: held" in warnings
    rows, _ = exported(plain, "canvas", CANVAS_BOOK, {}, "--column", "quiz")
    assert rows[3][5] == "8.33"
    write(plain, {"other.csv": CANVAS_BOOK.replace("HW", "One")})
    assert (
        "--column"
        in mlgrader(plain, "export", "--to", "canvas", "--from", "other.csv", status=1).err
    )
    mlgrader(plain, "export", "--to", "canvas")
    assert "müllerzoë,101,,,,5.00" in (plain / "uploads/canvas.csv").read_text()


def test_moodle_from_download_to_worksheet(plain, five, two):
    one, other = (
        "Zoe\u0308 Müller_501_assignsubmission_file_/",
        "Zoë Müller_502_assignsubmission_file_",
    )
    assert "Moodle: 2 new" in collect(plain, {one + "hw.ipynb": two, other + "hw.ipynb": two})
    resubmitted = {
        "all/Zoë Müller_501_assignsubmission_file/work.zip": zipped({"hw/hw.ipynb": five})
    }
    assert "1 resubmitted" in collect(plain, resubmitted)
    assert "2 unchanged" in collect(plain, {one + "hw.ipynb": two, other + "hw.ipynb": two})
    mlgrader(plain, "grade", "hw")
    assert totals(plain) == {"zoe_muller": 5, "zoe_muller_502": 2}
    for saved in SAVED:
        rows, warnings = exported(plain, "moodle", MOODLE_SHEET, saved)
        assert [row[4] for row in rows] == ["Note", "5,00", "2,00", ""]
        assert (rows[1][1], rows[1][8], rows[3][1], warnings) == (
            "Zoë Müller",
            "- bien",
            "'=1+1",
            "",
        )
    rows, _ = exported(plain, "moodle", MOODLE_SHEET.replace('"6,00"', "100"), {})
    assert rows[1][4] == "83.33"
    for content, cause in [
        (MOODLE_SHEET.replace("Participant5", "Participant7"), "this assignment's download"),
        (MOODLE_SHEET.replace('"6,00"', "good"), "graded on a scale"),
        (MOODLE_SHEET.encode("utf-16"), "Save it as CSV UTF-8"),
        ("", "not a Moodle grading worksheet"),
    ]:
        write(plain, {"bad.csv": content})
        assert (
            cause in mlgrader(plain, "export", "--to", "moodle", "--from", "bad.csv", status=1).err
        )
    mlgrader(plain, "export", "hw", "--to", "feedback")
    names = zipfile.ZipFile(plain / "uploads/hw-feedback.zip").namelist()
    assert names == [f"Zoë Müller_{n}_assignsubmission_file_/hw.html" for n in (501, 502)]


def test_blackboard_keeps_each_attempt_and_its_time(plain, five, two):
    configure(plain, "c.MLGrader.timezone = 'America/New_York'")
    stem = "Home_work 1_{}_attempt_2027-02-0{}-23-30-00".format
    said = collect(
        plain,
        {
            stem("j_doe", 3) + ".txt": "Name: Jé Doe (j_doe)\nAssignment: Home_work 1",
            stem("j_doe", 3) + "_réponses.ipynb": five,
            stem("j_doe", 1) + "_hw.ipynb": two,
            stem("j_roe", 1) + "_hw.ipynb": two,
            stem("j_none", 1) + ".txt": "Name: No One (j_none)",
        },
    )
    assert "Blackboard: 2 new" in said
    assert "j_none: no file was handed in" in said
    assert len(list(plain.glob("collected/hw/j_doe/*"))) == 2
    mlgrader(plain, "grade", "hw")
    assert totals(plain) == {"j_doe": 5, "j_roe": 2}
    with gradebook(plain) as book:
        assert str(book.find_submission("hw", "j_doe").timestamp) == "2027-02-04 04:30:00"


def test_a_roster_and_earlier_work_are_kept(plain, five, two):
    with gradebook(plain) as book:
        book.add_student("zm", lms_user_id="101")
    submit(plain, "zm", two)
    collect(plain, {"muller_101_9001_hw.ipynb": five, "LATE_anon_x7Qz_9002_hw.ipynb": two})
    assert (plain / "submitted/zm/hw/hw.ipynb").read_bytes() == five
    assert (plain / "collected/hw/zm/replaced-1/hw.ipynb").read_bytes() == two
    assert (plain / "submitted/anon_x7qz/hw/hw.ipynb").exists()


def test_hostile_archives_reach_nothing(plain, five, tmp_path):
    link = zipfile.ZipInfo("link_4_9004_hw.ipynb")
    link.external_attr = (stat.S_IFLNK | 0o777) << 16
    said = collect(
        plain,
        {
            "fine_1_9001_hw.ipynb": five,
            "up_2_9002_../../../escaped.ipynb": five,
            "inner_3_9003_a.zip": zipped({"../../escaped.ipynb": five}),
            link: "../../gradebook.db",
            "bomb_5_9005_a.zip": zipped({"hw.ipynb": bytes(300 * 2**20)}),
            "root_6_9006_/escaped.ipynb": five,
        },
    )
    assert [path.name for path in plain.glob("submitted/*")] == ["fine_1"]
    assert not list(tmp_path.rglob("escaped*"))
    assert [said.count(cause) for cause in ("leads out", "is a link", "larger than 256")] == [
        3,
        1,
        1,
    ]
    assert "not named as Canvas" in collect(plain, {"hw.ipynb": five}, status=1)
    assert "not a whole zip" in mlgrader(plain, "collect", "hw", "gradebook.db", status=1).err


def test_an_archive_that_claims_too_much_is_refused_unread(plain):
    with zipfile.ZipFile(plain / "bomb.zip", "w") as archive:
        archive.writestr("a_1_9001_hw.ipynb", b"x")
        archive.infolist()[0].file_size = 2**31 - 1
    assert "expands to more than" in mlgrader(plain, "collect", "hw", "bomb.zip", status=1).err


def test_the_csv_has_a_column_per_exercise_and_no_false_zero(plain, blank, five):
    submit(plain, "done", five)
    submit(plain, "pending", nb.answered(blank, **RIGHT, why="Because."))
    submit(plain, "spoiled", five)
    with gradebook(plain) as book:
        book.add_student("done", last_name="Smith, Jr.")
        book.add_student("absent", last_name="=1+1")
    mlgrader(plain, "grade", "hw")
    submit(plain, "spoiled", "")
    mlgrader(plain, "grade", "hw")
    submit(plain, "new", five)
    assert mlgrader(plain, "export", "--to", "csv").err.count("no total for") == 3
    assert (plain / "uploads/grades.csv").read_text("utf-8-sig").splitlines() == [
        "student,name,email,lms_user_id,hw: test_mean,hw: test_squares,hw: why,hw: late penalty,"
        "hw: total,hw: status,hw: remarks",
        "absent,'=1+1,,,,,,,,not submitted,",
        'done,"Smith, Jr.",,,2,3,0,0,5,final,',
        "new,,,,,,,,,not graded yet,",
        "pending,,,,2,3,,0,,has answers to mark by hand,",
        "spoiled,,,,,,,,,held: hw.ipynb is an empty file,",
    ]
