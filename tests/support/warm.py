"""The real engine and sandbox, started once. A command would spend a second on starting its own."""

from concurrent.futures import Executor, Future

from autograder.course.grading import running
from autograder.engine import grading
from autograder.engine.assignment import digest_files
from autograder.engine.pool import Pool
from autograder.errors import Held
from autograder.sandbox.client import ForkServer
from autograder.sandbox.policy import Policy


class InTurn(Executor):
    """The judge uses signals, so it must run in the main thread, as it does in a worker."""

    def submit(self, function, *arguments):
        future = Future()
        try:
            future.set_result(function(*arguments))
        except Exception as error:
            future.set_exception(error)
        return future


class WarmEngine(ForkServer):
    def __init__(self, *modules):
        super().__init__()
        super().preload(["numpy", "numpy.testing", *modules])
        super().configure(Policy())
        self._outcomes = {}

    def preload(self, modules, warm_up=""):
        pass

    def configure(self, policy):
        pass

    def grade(self, assignment, files):
        """What was graded once is remembered, so a forked command need not use the sandbox."""
        parts = [each.solution for each in assignment.handouts], assignment.suite, assignment.files
        key = repr(parts), assignment.wording, assignment.cell_seconds, digest_files(files)
        if key not in self._outcomes:
            try:
                self._outcomes[key] = grading.Grader(assignment, self).grade(files)
            except Held as held:
                self._outcomes[key] = held
        if isinstance(self._outcomes[key], Held):
            raise self._outcomes[key]
        return self._outcomes[key]

    def stand_in_for_pools(self, patch):
        start = Pool.__init__
        patch.setattr(running, "ThreadPoolExecutor", lambda jobs: InTurn())
        patch.setattr(grading, "require_proof", lambda server, policy: None)
        patch.setattr(Pool, "__init__", lambda pool, warm=1: start(pool, warm=0))
        patch.setattr(Pool, "grade", lambda pool, *parts: self.grade(*parts))
