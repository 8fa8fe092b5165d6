"""The libraries of a machine-learning course print in the sandbox what they print in Jupyter.

Needs scikit-learn, seaborn, statsmodels, xgboost, numba, plotly and torch.
"""

import json
import re
import tempfile
import textwrap
from pathlib import Path

from tests.kernel.jupyter import run_in_jupyter
from tests.support import notebooks as nb
from tests.support.courses import configure, plain_course, shell

SANDBOXES = ("namespaces", "landlock")
# Listed in docs/nbgrader.md.
REFUSED = {("psutil", "landlock"): {"children"}}
FILES = {"estimators.py": Path(__file__).with_name("estimators.py").read_text()}

_TEST = """import contextlib, io
with contextlib.redirect_stdout(io.StringIO()) as printed:
{call}
assert printed.getvalue() == {expected!r}, f"it printed {{printed.getvalue()!r}}"
"""


def estimator_call(name):
    return f"import estimators\nprint(estimators.use({name!r}))"


def _calls():
    """The source of each call, by library and name."""
    from .estimators import ESTIMATORS

    calls = {"scikit-learn": {name: estimator_call(name) for name in ESTIMATORS}}
    text = Path(__file__).with_name("library_calls.txt").read_text()
    _, *parts = re.split(r"^=== (\w+)\.(\w+)\n", text, flags=re.M)
    for library, name, source in zip(parts[::3], parts[1::3], parts[2::3], strict=True):
        calls.setdefault(library, {})[name] = source.strip()
    return calls


def _tests(calls, home):
    """A test cell for each call that works in Jupyter, and the errors of the others."""
    tests, errors = [], {}
    runs = run_in_jupyter(calls.values(), home, FILES, timeout=300)
    for (name, source), run in zip(calls.items(), runs, strict=True):
        printed = "".join(data["text/plain"] for kind, data in run.outputs if kind == "stdout")
        if run.failures or not printed:
            errors[name] = run.failures[0].summary() if run.failures else "it printed nothing"
        else:
            test = _TEST.format(call=textwrap.indent(source, "    "), expected=printed)
            tests.append(nb.asserts(name, 1, test))
    return tests, errors


def _failures(course, tests, sandbox):
    """Why each test that lost its point did so, by name."""
    course.mkdir()
    configure(course, f"c.MLGrader.sandbox = {sandbox!r}")
    plain_course(course, tests, **FILES)
    file = course / "score.json"
    done = shell(course, "mlgrader", "score", "hw", "source/hw", "--json", file, check=False)
    report = json.loads(file.read_text()) if file.exists() else {"cause": done.stderr}
    failures = {
        test["metadata"]["nbgrader"]["grade_id"]: report.get("cause", "it was not graded")
        for test in tests
    }
    # The submission is the instructor's own, so the error of a failed test is among the flags.
    flags = dict(flag.partition(": ")[::2] for flag in report.get("flags", ()))
    for test in report.get("tests", ()):
        failures[test["name"]] = flags.get(test["name"], test["message"])
        if test["score"] == 1:
            del failures[test["name"]]
    return failures


def _check(library, calls, sandboxes, scratch):
    """Print the library's counts and failures. Returns how many failures there were."""
    tests, errors = _tests(calls, scratch)
    for name, error in errors.items():
        print(f"{library}: {name} fails in Jupyter too: {error.splitlines()[0]}")
    # An estimator may refuse the small data. Any other error means that nothing was compared.
    failed = 0 if library == "scikit-learn" and tests else len(errors)
    for sandbox in sandboxes if tests else ():
        failures = _failures(scratch / f"{library}-{sandbox}", tests, sandbox)
        passed = len(tests) - len(failures)
        print(f"{library}, {sandbox}: {passed} of {len(tests)}", flush=True)
        for name, error in failures.items():
            print(f"    {name}: {' '.join(error.split())}", flush=True)
        failed += len(failures.keys() ^ REFUSED.get((library, sandbox), set()))
    return failed


def main(sandboxes=SANDBOXES, libraries=None):
    calls = _calls()
    with tempfile.TemporaryDirectory() as scratch:
        failed = sum(
            _check(library, calls[library], sandboxes, Path(scratch))
            for library in libraries or calls
        )
    if failed:
        raise SystemExit(f"{failed} calls failed.")
