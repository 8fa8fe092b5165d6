import builtins
import gc
import math
import sys
import threading

import pytest

from autograder.runner.calls import perform
from autograder.wire.messages import Call, Failure, Frame

BANS = ("math.sqrt", "statistics.mean", "string.Template")


@pytest.fixture
def call(tmp_path, monkeypatch):
    """Calls `f()`. The package `foreign` is installed, and `beside` is in the working folder."""
    for folder, name in (("installed", "foreign"), ("work", "beside")):
        (tmp_path / folder).mkdir()
        (tmp_path / folder / f"{name}.py").write_text("def solve(): return 1")
        monkeypatch.syspath_prepend(tmp_path / folder)

    def call(source, *args, bans=BANS, packages=(), broken=()):
        namespace = {"__name__": "__main__"}
        exec(compile(source, "<cell>", "exec"), namespace)
        request = Call("f", args, bans, packages, {})
        return perform(request, namespace, str(tmp_path / "work"), broken)

    yield call
    for name in ("foreign", "beside"):
        sys.modules.pop(name, None)


@pytest.mark.parametrize(
    ("source", "name"),
    [
        ("import math\ndef f(): return math.sqrt(4)", "math.sqrt"),
        ("from math import sqrt as root\ndef f(): return root(4)", "math.sqrt"),
        ("import math\ndef f(): yield math.sqrt(4)", "math.sqrt"),
        ("import math\ndef f():\n try: math.sqrt(4)\n except Exception: return 2", "math.sqrt"),
        ("import statistics\nkept = [statistics.mean]\ndef f(): kept[0]([1])", "statistics.mean"),
        ("from string import Template\ndef f(): Template('')", "string.Template"),
        (
            "import statistics\nfrom concurrent.futures import ThreadPoolExecutor as Pool\n"
            "def f():\n with Pool() as pool: pool.submit(statistics.mean, [1])",
            "statistics.mean",
        ),
        ("import foreign\ndef f(): return foreign.solve()", "foreign"),
        ("from foreign import solve as f", "foreign"),
        ("from numpy import zeros\ndef f(): return zeros(1)", "numpy"),
        ("def f():\n from absent.part import solve\n return solve()", "absent"),
    ],
)
def test_a_forbidden_call_is_caught_however_it_is_reached(call, source, name):
    assert call(source) == ("forbidden", name)


@pytest.mark.parametrize(
    ("source", "packages"),
    [
        ("import math\ndef sqrt(x): return x\ndef f(): return sqrt(math.isqrt(1))", ()),
        ("def f():\n import foreign, absent\n return 1", ()),
        ("import beside\ndef f(): return beside.solve()", ()),
        ("import foreign\ndef f(): return foreign.solve()", ("foreign",)),
    ],
)
def test_namesakes_idle_imports_own_modules_and_listed_packages_pass(call, source, packages):
    assert call(source, packages=packages) == ("returned", 1)


def test_a_banned_module_is_loaded_only_by_the_answer_and_is_then_watched(call):
    options = {"bans": ("foreign.solve",), "packages": ("foreign",)}
    assert call("def f(): return 1", **options) == ("returned", 1)
    assert "foreign" not in sys.modules
    source = "def f(x):\n x.pop()\n import foreign\n return foreign.solve()"
    assert call(source, [1], **options) == ("forbidden", "foreign.solve")


def test_a_call_leaves_the_interpreter_as_it_was(call):
    def state():
        return math.sqrt, builtins.__import__, sys.gettrace(), threading.gettrace(), [*gc.callbacks]

    before = state()
    kind, failure = call("def f(): raise SystemExit(3)")
    assert (kind, failure.summary(), state()) == ("raised", "SystemExit: 3", before)


def test_stand_ins_last_for_one_call(tmp_path):
    namespace = {"__name__": "__main__"}
    exec("def g(): return 1\ndef f(): return g() + h()", namespace)
    before = dict(namespace)
    request = Call("f", (), (), (), {("", "g"): [10].pop, ("", "h"): [20].pop})
    assert perform(request, namespace, str(tmp_path)) == ("returned", 30)
    assert namespace == before


def test_an_undefined_function_is_explained_by_the_last_cell_that_should_define_it(call):
    cells = [(source, Failure("SyntaxError", source)) for source in ("def f(", "def f[", "def fg(")]
    assert call("f = 1", broken=cells) == ("undefined", cells[1][1])
    assert call("", broken=cells[2:]) == ("undefined", None)


@pytest.mark.parametrize(("packages", "kind"), [((), "forbidden"), (("absent",), "raised")])
def test_a_package_that_failed_to_import_is_forbidden_unless_listed(call, packages, kind):
    line = "from absent.part import solve"
    failure = Failure("ModuleNotFoundError", "", (Frame("cell 1", 1, "<module>", line),))
    assert call("def f(): solve()", packages=packages, broken=[(line, failure)])[0] == kind


def test_a_drives_constants_are_fresh_for_each_call(tmp_path):
    drive = "START = [1]\ndef drive(f): return f(START)", "drive"
    request = Call("f", (), (), (), {}, drive=drive)
    assert [perform(request, {"f": list.pop}, str(tmp_path)) for _ in "ab"] == [("returned", 1)] * 2
