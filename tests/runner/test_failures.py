import errno
import os

import pytest

from autograder.runner.failures import describe
from autograder.wire.messages import Denial, Frame


@pytest.fixture
def failure_of(tmp_path, monkeypatch):
    """Runs the source as own.py. In it, `library(error)` raises from outside the folder."""
    monkeypatch.chdir(tmp_path)

    def library(error):
        raise error

    def failure_of(source):
        (path := tmp_path / "own.py").write_text(source)
        with pytest.raises(Exception) as caught:
            exec(compile(source, path, "exec"), {"library": library, "errno": errno})
        return describe(caught.value, str(tmp_path))

    return failure_of


def test_only_the_students_frames_are_kept(failure_of):
    assert failure_of("import json\ndef f():\n    json.loads('')\nf()").frames == (
        Frame("own.py", 4, "<module>", "f()"),
        Frame("own.py", 3, "f", "json.loads('')"),
    )


def test_a_deep_traceback_keeps_its_first_frame_and_its_last_ones(failure_of):
    frames = failure_of("def f(n):\n    1 / n\n    f(n - 1)\nf(30)").frames
    assert [frame.line for frame in frames] == [4, 3, 3, 3, 3, 3, 3, 2]


def test_an_error_that_cannot_be_printed_still_has_its_kind(failure_of):
    assert failure_of("class Odd(Exception):\n    __str__ = None\nraise Odd").summary() == "Odd"


@pytest.mark.parametrize(
    ("source", "denial"),
    [
        ("open('data.csv')", ("missing", "data.csv")),
        ("try: open('a')\nexcept OSError: raise ValueError from None", ("missing", "a")),
        ("try: open('a')\nexcept OSError as e: kept = e\nraise KeyError(kept)", ("missing", "a")),
        ("library(OSError('../data/a.csv not found.'))", ("missing", "../data/a.csv")),
        ("library(OSError(errno.EROFS, '', 'out'))", ("refused", "out")),
        ("library(OSError(errno.ENETUNREACH, ''))", ("network", "")),
        ("library(OSError(errno.EPERM, ''))", ("system call", os.strerror(errno.EPERM))),
        ("import no_such_package.part", ("package", "no_such_package")),
        ("library(ImportError(\"Missing optional dependency 'xlrd'.\"))", ("package", "xlrd")),
        ("raise OSError(errno.ENETUNREACH, 'made up')", None),
        ("open('.')", None),
    ],
)
def test_a_denial_is_what_the_system_or_an_import_refused(failure_of, source, denial):
    assert failure_of(source).denials == ((Denial(*denial),) if denial else ())


def test_a_path_is_given_from_where_the_notebook_had_moved(failure_of, tmp_path):
    failure = failure_of("import os\nos.mkdir('sub')\nos.chdir('sub')\nopen('a')")
    assert failure.denials == (Denial("missing", str(tmp_path / "sub/a")),)
