import pytest

from autograder.student.process import LocalKernel
from autograder.wire.messages import Call, CellRun, Preparation, Step, parse_outcome
from autograder.wire.peer import Peer


class Notebook:
    """A runner in a subprocess, since it takes over the builtins, `__main__` and the streams."""

    def __init__(self, folder):
        self.kernel = LocalKernel(folder)
        self._peer = Peer(self.kernel)
        self._cells = 0

    def ask(self, service, request=()):
        self.kernel.allow(60)
        return self._peer.call(service, request, {})

    def prepare(self, **fields):
        self.ask("prepare", Preparation(**fields))

    def run(self, source, role="student", **fields):
        self._cells += 1
        step = Step(f"cell {self._cells}", source, role, **fields)
        return CellRun.parse(self.ask("run_cell", step))

    def errors(self, source, role="student", **fields):
        return [failure.kind for failure in self.run(source, role, **fields).failures]

    def shows(self, source, role="student", **fields):
        run = self.run(source, role, **fields)
        assert not run.failures
        return "".join(output.data["text/plain"] for output in run.outputs)

    def call(self, name, *args):
        return parse_outcome(self.ask("call", Call(name, args, (), ("numpy",), {})))


@pytest.fixture(scope="module")
def start(tmp_path_factory):
    started = []

    def start():
        started.append(Notebook(tmp_path_factory.mktemp("work")))
        started[-1].prepare()
        return started[-1]

    with pytest.MonkeyPatch.context() as patch:
        # The runner looks through the home folder for what a hidden test wrote.
        patch.setenv("HOME", str(tmp_path_factory.mktemp("home")))
        yield start
    for notebook in started:
        notebook.kernel.close()


@pytest.fixture(scope="module")
def notebook(start):
    """Shared by the tests of a file, so each sets the names that it reads."""
    return start()
