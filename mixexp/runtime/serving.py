"""Inside a worker: runs the jobs that it is sent, and ends when its parent does."""

from __future__ import annotations

import os
import threading
import time
import traceback
import warnings
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any, BinaryIO

from . import job, messages
from .blas import single_threaded_blas
from .messages import HEADER, Unsendable, framed, packed, unpacked


def serve(incoming: BinaryIO, outgoing: BinaryIO) -> None:
    def send(kind: bytes, body: bytes) -> None:
        outgoing.write(framed(kind, body))
        outgoing.flush()

    def tell(fraction: float) -> None:
        send(messages.PROGRESS, repr(float(fraction)).encode())

    jobs: SimpleQueue[bytes] = SimpleQueue()
    held: dict[int, Any] = {}
    with single_threaded_blas():
        threading.Thread(target=_listen, args=(incoming, jobs), daemon=True).start()
        if hasattr(os, "fork"):
            threading.Thread(target=_follow, args=(os.getppid(),), daemon=True).start()
        outgoing.write(messages.GREETING)
        send(messages.READY, messages.VERSIONS)
        while True:
            send(messages.RESULT, _answer(jobs.get(), held, tell))


def _answer(message: bytes, held: dict[int, Any], tell: Callable[[float], None]) -> bytes:
    """The job's value, its error and its warnings."""
    try:
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            call, token, data, kept = unpacked(message)
            for stale in held.keys() - kept:
                del held[stale]
            if data is not None:
                held[token] = unpacked(data)
            function, arguments = unpacked(call)
            shared = () if token is None else (held[token],)
            value = job.run(function, (*shared, *arguments), tell=tell)
        return packed((value, None, [each.message for each in caught]))
    except Exception as error:
        trace = traceback.format_exc()
        try:
            return packed((None, (error, trace), []))
        except Unsendable:
            return packed((None, (RuntimeError(repr(error)), trace), []))


def _listen(incoming: BinaryIO, jobs: SimpleQueue[bytes]) -> None:
    """The system closes the pipe however the parent ends, and that is seen even during a job."""
    try:
        while header := incoming.read(HEADER.size):
            jobs.put(incoming.read(HEADER.unpack(header)[1]))
    finally:
        os._exit(0)


def _follow(parent: int) -> None:
    """A fork of the parent would hold the pipe open."""
    while os.getppid() == parent:
        time.sleep(0.5)
    os._exit(0)
