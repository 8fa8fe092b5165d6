"""Calls in both directions. A callable never crosses: the other side gets a proxy for it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np

from .channel import Channel, receive, send, send_bulk
from .limits import MAX_TRUSTED_BYTES, WireError
from .values import decode, encode

MAX_NESTING = 8

Function = Callable[..., Any]


class RemoteError(Exception):
    """A function on the other side raised."""


class Proxy:
    """A function that lives on the other side."""

    def __init__(self, peer: Peer, handle: int | str) -> None:
        self.peer = peer
        self.handle = handle
        self.__name__ = "function"

    def __call__(self, *args: object, **kwargs: object) -> Any:
        return self.peer.call(self.handle, args, kwargs)

    def __deepcopy__(self, memo: object) -> Proxy:
        return self

    def __repr__(self) -> str:
        return "<function>"


class Peer:
    """One end of the wire. It answers calls to `services` and to the callables it has sent.

    The grader's end `sends_bulk` and the runner's can `receive_bulk`, never the reverse.
    """

    def __init__(
        self,
        channel: Channel,
        services: Mapping[str, Function] | None = None,
        serve: Callable[[Callable[[], object]], object] = lambda callback: callback(),
        *,
        sends_bulk: bool = False,
        receive_bulk: Callable[[], bytearray] | None = None,
    ) -> None:
        self._sends_bulk = sends_bulk
        self._receive_bulk = receive_bulk
        self._channel = channel
        self._services = services or {}
        self._serve = serve
        self._lent: dict[int, Function] = {}
        self._next_handle = 0
        self._nesting = 0
        self._lock = threading.RLock()

    def call(self, handle: int | str, args: tuple[object, ...], kwargs: dict[str, object]) -> Any:
        with self._lock:
            self._nesting += 1
            try:
                if self._nesting > MAX_NESTING:
                    raise WireError(f"it nests calls more than {MAX_NESTING} deep")
                self._send_call(["call", handle, args, kwargs])
                return self._await_reply(_generators(args, kwargs))
            finally:
                self._nesting -= 1

    def recall_loans(self) -> None:
        """Make every proxy that the other side holds useless."""
        self._lent.clear()

    def answer_forever(self) -> None:
        while True:
            self._await_reply()

    def _send_call(self, message: object) -> None:
        """The bulk follows the message, in the order in which that refers to it."""
        if not self._sends_bulk:
            send(self._channel, encode(message, self._export))
            return
        bulk: list[memoryview] = []
        data = encode(message, self._export, limit=MAX_TRUSTED_BYTES, set_aside=bulk.append)
        send(self._channel, data)
        for part in bulk:
            send_bulk(self._channel, part)

    def _receive(self) -> Any:
        if (receive_bulk := self._receive_bulk) is None:
            return decode(receive(self._channel), self._resolve)
        data = receive(self._channel, MAX_TRUSTED_BYTES)
        return decode(data, self._resolve, limit=MAX_TRUSTED_BYTES, fetch=lambda _: receive_bulk())

    def _await_reply(self, generators: Sequence[np.random.Generator] = ()) -> Any:
        """The call's `generators` go on from where the other side left its copies."""
        while True:
            match self._receive():
                case ["return", value, list(copies)]:
                    for generator, copy in zip(generators, _generators(copies, {}), strict=False):
                        generator.bit_generator.state = copy.bit_generator.state
                    return value
                case ["raise", str(message)]:
                    raise RemoteError(message)
                case ["call", int() | str() as handle, tuple(args), dict(kwargs)]:
                    send(self._channel, self._answer(handle, args, kwargs))
                case _:
                    raise WireError("it is malformed")

    def _answer(self, handle: int | str, args: tuple[object, ...], kwargs: dict[str, Any]) -> bytes:
        function = self._services.get(handle) if isinstance(handle, str) else self._lent.get(handle)
        if function is None:
            return encode(["raise", "this function was only lent for one call"])
        try:
            value = self._serve(partial(function, *args, **kwargs))
            return encode(["return", value, _generators(args, kwargs)], self._export)
        except Exception as error:
            return encode(["raise", f"{type(error).__name__}: {error}"[:1000]])

    def _export(self, function: Function) -> object:
        if isinstance(function, Proxy) and function.peer is self:
            return ["yours", function.handle]
        self._next_handle += 1
        self._lent[self._next_handle] = function
        return ["mine", self._next_handle]

    def _resolve(self, token: object) -> Function:
        match token:
            case ["mine", int(handle)]:
                return Proxy(self, handle)
            case ["yours", int(handle)]:
                return self._lent[handle]
        raise WireError("it is malformed")


def _generators(args: Sequence[object], kwargs: Mapping[str, object]) -> list[np.random.Generator]:
    return [each for each in (*args, *kwargs.values()) if isinstance(each, np.random.Generator)]
