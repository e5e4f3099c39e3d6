"""One worker process, as its parent sees it.

A thread with an event loop of its own tends the pipes, since that is how they can be read,
written and timed without blocking on every platform.
"""

from __future__ import annotations

import asyncio
import logging
import os
import sys
import threading
import warnings
import weakref
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import closing, suppress
from pathlib import Path
from typing import Any

from ..errors import Cancelled
from . import messages
from .interpreter import Interpreter
from .messages import HEADER, framed, packed, unpacked

START_SECONDS = 60.0  # a virus scanner can make the first import of SciPy that slow
IDLE_SECONDS = 60.0
KILLED = (-9, -15)  # the statuses of a process that someone else ended
LAUNCH = Path(__file__).resolve().with_name("launch.py")
log = logging.getLogger(__name__)


class Process:
    def __init__(self, interpreters: Sequence[Interpreter], module: str) -> None:
        """Starts, in the background, the first of the interpreters that can import `module`."""
        self.interpreter: Interpreter | None = None  # once it is ready
        self.gone = False
        self.hopeless = False  # whether every interpreter was tried, and failed by itself
        self._lock = threading.Lock()
        self._answer: Future[bytes] | None = None
        self._tell: Callable[[float], None] | None = None
        self._held: weakref.WeakValueDictionary[int, Any] = weakref.WeakValueDictionary()
        self._sent = 0
        self._loop: asyncio.AbstractEventLoop | None = None
        self._child: Any = None
        self._killed = False
        self._timer: asyncio.TimerHandle | None = None
        self._thread = threading.Thread(
            target=self._tend, args=(interpreters, module), name="mixexp-process", daemon=True
        )
        self._thread.start()

    def claim(self) -> Future[bytes] | None:
        """If it is free, the answer to the job that the caller must now `send`."""
        with self._lock:
            if self.gone or self.interpreter is None or self._answer is not None:
                return None
            self._answer = Future()
            return self._answer

    def send(self, call: bytes, shared: Any, tell: Callable[[float], None]) -> None:
        """`shared` goes only if the worker lacks it, and stays there while it lives here."""
        token, data = next((key for key, held in self._held.items() if held is shared), None), None
        if shared is not None and token is None:
            self._sent += 1
            token, data = self._sent, packed(shared)
            self._held[token] = shared
        self._tell = tell
        message = framed(messages.JOB, packed((call, token, data, set(self._held))))
        self._soon(self._write, message)

    def release(self) -> Future[bytes] | None:
        """Frees it for the next job, and gives up the answer that was awaited."""
        with self._lock:
            answer, self._answer, self._tell = self._answer, None, None
        return answer

    def stop(self) -> None:
        """Returns once the process has ended. Any job that it has is cancelled."""
        with self._lock:
            self.gone, answer, self._answer = True, self._answer, None
        if answer is not None:
            answer.set_exception(Cancelled("Cancelled."))
        self._soon(self._kill)
        self._thread.join()

    def _soon(self, action: Callable[..., None], *arguments: Any) -> None:
        with self._lock:
            if self._loop is not None:
                self._loop.call_soon_threadsafe(action, *arguments)

    def _tend(self, interpreters: Sequence[Interpreter], module: str) -> None:
        status = None
        try:
            # Not the policy's loop, which a notebook or another plugin may have replaced.
            with closing(
                getattr(asyncio, "ProactorEventLoop", asyncio.SelectorEventLoop)()
            ) as loop:
                self._loop = loop
                try:
                    for interpreter in interpreters:
                        status = loop.run_until_complete(self._live(interpreter, module))
                        if self.gone or self.interpreter or status in KILLED:
                            return
                finally:
                    with self._lock:
                        self._loop = None
            self.hopeless = True
        except Exception as error:  # such as a platform with no processes
            log.info("Workers cannot be started: %r", error)
            self.hopeless = self.interpreter is None
        finally:
            with self._lock:
                self.gone, answer, self._answer = True, self._answer, None
            if answer is not None:
                answer.set_exception(ChildProcessError(_obituary(status)))

    async def _live(self, interpreter: Interpreter, module: str) -> int | None:
        """Returns the process's exit status, unless it was ended from here."""
        path = [os.path.abspath(each) for each in sys.path if isinstance(each, str)]
        script = [*["-B"] * sys.dont_write_bytecode, str(LAUNCH), messages.ENGINE, module, *path]
        try:
            self._child = await asyncio.create_subprocess_exec(
                interpreter.program,
                *script,
                stdin=asyncio.subprocess.PIPE,
                stdout=asyncio.subprocess.PIPE,
                stderr=asyncio.subprocess.DEVNULL,  # QGIS on Windows has none to pass on
                **interpreter.options(),
            )
        except OSError as error:
            log.info("%s cannot be started: %s", interpreter.program, error)
            return None
        self._killed = False
        self._after(0 if self.gone else START_SECONDS, self._kill)
        with suppress(EOFError, OSError, asyncio.LimitOverrunError):
            await self._child.stdout.readuntil(messages.GREETING)
            if (await self._read())[1] == messages.VERSIONS:
                self.interpreter = interpreter
                await self._relay()
            self._kill()
        self._after(1, self._kill)  # it should be ending by itself, with a status that says why
        await self._child.stdout.read()
        status = await self._child.wait()
        self._child.stdin.close()
        with suppress(OSError):
            await self._child.stdin.wait_closed()
        if self.interpreter is None and not self.gone:
            log.info("%s is no use as a worker (status %s).", interpreter.program, status)
        return None if self._killed else status

    async def _relay(self) -> None:
        while True:
            self._after(IDLE_SECONDS, self._retire)
            kind, body = await self._read()
            if kind == messages.PROGRESS and (tell := self._tell):
                tell(float(body))
            elif kind == messages.RESULT and (answer := self.release()):
                answer.set_result(body)

    async def _read(self) -> tuple[bytes, bytes]:
        kind, length = HEADER.unpack(await self._child.stdout.readexactly(HEADER.size))
        return kind, await self._child.stdout.readexactly(length)

    def _write(self, message: bytes) -> None:
        if not self._child.stdin.is_closing():
            self._child.stdin.write(message)

    def _after(self, seconds: float, action: Callable[[], None]) -> None:
        if self._timer is not None:
            self._timer.cancel()
        self._timer = asyncio.get_running_loop().call_later(seconds, action)

    def _retire(self) -> None:
        with self._lock:
            self.gone = self.gone or self._answer is None
        if self.gone:
            self._kill()
        else:
            self._after(IDLE_SECONDS, self._retire)

    def _kill(self) -> None:
        if self._child is not None:
            self._killed = True
            with suppress(OSError):
                self._child.kill()
            self._child.stdin.close()  # for the real Python, if that was only its launcher


def outcome(answer: bytes) -> Any:
    """The job's value. Its warnings and its error are raised here, as if it had run here."""
    value, failure, raised = unpacked(answer)
    for warning in raised:
        warnings.warn(warning, stacklevel=2)
    if failure is not None:
        error, trace = failure
        raise error from RuntimeError(f"In a worker process:\n{trace}")
    return value


def _obituary(status: int | None) -> str:
    how = f" ({'signal' if status < 0 else 'status'} {abs(status)})" if status else ""
    return (
        f"A worker process ended unexpectedly{how}, so the work was stopped. The computer may "
        "have run out of memory, or another program may have ended it. Close other programs, and "
        "try again."
    )
