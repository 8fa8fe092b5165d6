import contextlib
import socket
import threading

import numpy as np
import pytest

from autograder.wire.channel import Streams
from autograder.wire.peer import Peer, RemoteError


@pytest.fixture
def runner():
    """Calls a function in a runner's end, from a grader's."""
    functions = []
    with contextlib.ExitStack() as stack:
        ends = [stack.enter_context(each) for each in socket.socketpair()]
        ours, theirs = (
            Streams(*map(stack.enter_context, (e.makefile("rb"), e.makefile("wb")))) for e in ends
        )
        services = {"run": lambda *args: functions[-1](*args)}

        def answer():
            with contextlib.suppress(EOFError):
                Peer(theirs, services, receive_bulk=theirs.receive_bulk).answer_forever()

        (thread := threading.Thread(target=answer)).start()
        grader = Peer(ours, sends_bulk=True)
        yield lambda function, *args: functions.append(function) or grader.call("run", args, {})
        ends[0].shutdown(socket.SHUT_RDWR)
        thread.join()


def test_a_generator_goes_on_after_a_lent_function_has_drawn_from_it(runner):
    def draw_thrice(draw):
        rng = np.random.default_rng(0)
        return [draw(rng), draw(rng=rng), rng.random()]

    assert runner(draw_thrice, lambda rng: rng.random()) == draw_thrice(lambda rng: rng.random())


def test_only_the_grader_may_send_more_than_the_limit_and_each_array_is_a_copy(runner):
    def spoil(first, second):
        first[:] = 0
        return second.sum()

    large = np.ones(3 * 2**20)
    assert runner(spoil, large, large) == large.sum() == len(large)
    with pytest.raises(RemoteError, match="larger than 16 MB"):
        runner(lambda array: array, large)
