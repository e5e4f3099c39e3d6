"""Real worker processes: starting, reuse, failure and ending."""

import multiprocessing
import os
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

from mixexp.errors import Cancelled, InputError
from mixexp.protocol import Rows
from mixexp.runtime import interpreter, messages, pool, process, workers
from mixexp.runtime.interpreter import Interpreter
from mixexp.runtime.workers import Workers, carry_on
from tests.processes import alive, eventually, needs_proc, workers_of
from tests.runtime import jobs

pytestmark = [needs_proc, pytest.mark.oldest]
ROOT, HERE = Path(__file__).parents[2], os.getpid()


def run(function, *arguments, count=1, **options):
    """A lone job goes to a worker if one is ready."""
    with Workers(2, processes=2, **options) as running:
        for number in range(count):
            running.submit(number, function, *arguments)
        return running.results(carry_on)


def ready():
    return eventually(lambda: set(run(jobs.where, count=12)) - {HERE}).pop()


def test_work_begins_here_and_a_worker_joins_in_and_is_used_again(fresh_pool):
    def globals_():
        return dict(os.environ), sys.executable, multiprocessing.get_start_method(allow_none=True)

    before = globals_()
    assert run(jobs.where, count=12)[0] == HERE
    worker = ready()
    assert set(run(jobs.where, count=4)) == {HERE, worker} and workers_of(HERE) == [worker]
    assert globals_() == before


def test_tiny_work_starts_no_process(fresh_pool, monkeypatch):
    monkeypatch.setattr(workers, "TINY_SECONDS", 1e6)
    assert run(jobs.where, count=8) == [HERE] * 8 and not workers_of(HERE)


def test_however_many_cores_there_are_the_workers_are_few(fresh_pool, monkeypatch):
    monkeypatch.setenv("MIXEXP_CORES", "64")
    with Workers(1, processes=10) as running:
        for number in range(10):
            running.submit(number, jobs.stay)
        eventually(lambda: list(running.finished()) or len(workers_of(HERE)) >= 3)
        assert len(pool.shared_pool()._processes) == 3


def test_a_worker_imports_little_and_starts_no_workers():
    ready()
    [(modules, cores)] = run(jobs.surroundings)
    assert cores == 1 and not {"mixexp.api", "matplotlib", "pandas", "pytest"} & set(modules)


def test_shared_data_is_sent_once():
    ready()
    first, second = (Rows(*np.zeros((3, 1, 1))) for _ in range(2))
    with pytest.MonkeyPatch.context() as patch:
        sent = []
        patch.setattr(process, "packed", lambda each: sent.append(each) or messages.packed(each))
        assert HERE not in [run(jobs.where, shared=each)[0] for each in (first, second) * 3]
    assert [sum(each is rows for each in sent) for rows in (first, second)] == [1, 1]


def test_the_callers_own_functions_stay_here():
    ready()
    assert run(jobs.where, lambda: 0, count=3) == [HERE] * 3
    assert run(jobs.where, ready) == [HERE]
    assert run(jobs.where, shared=Rows(np.zeros(1), ready, ready)) == [HERE]
    assert run(jobs.where) != [HERE]


def test_warnings_and_errors_reach_the_caller():
    ready()
    with pytest.warns(RuntimeWarning, match="overflow here"):
        run(jobs.warn)
    with pytest.raises(InputError, match="Not that field") as raised:
        run(jobs.refuse)
    assert "in refuse" in str(raised.value.__cause__)


def stay_until(running, action):
    """Calls `action` once a job is under way in the worker, and another here."""
    for number in range(2):
        running.submit(number, jobs.stay)
    running.results(lambda: running.fractions == {0: 0.25, 1: 0.25} and action())


def test_cancelling_ends_the_worker_and_every_thread():
    def cancel():
        raise Cancelled

    worker = ready()
    with pytest.raises(Cancelled), Workers(1, processes=2) as running:
        stay_until(running, cancel)
    assert not Path("/proc", str(worker)).exists()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("mixexp")]


def test_stopping_the_workers_cancels_their_work():
    ready()
    with pytest.raises(Cancelled), Workers(1, processes=2) as running:
        stay_until(running, pool.stop_workers)


def test_a_worker_that_dies_is_reported_and_replaced():
    worker, killed = ready(), []

    def kill():
        if not killed:
            killed.append(os.kill(worker, signal.SIGKILL))

    message = r"worker process ended unexpectedly \(signal 9\).*memory"
    with pytest.raises(ChildProcessError, match=message), Workers(1, processes=2) as running:
        stay_until(running, kill)
    idle = ready()
    os.kill(idle, signal.SIGKILL)
    eventually(lambda: pool.shared_pool()._processes[0].gone)
    assert ready() not in (worker, idle)


def test_two_callers_share_the_worker_and_one_may_fail_alone():
    worker = ready()
    with pool.using_workers():
        with pytest.raises(InputError):
            run(jobs.refuse)
        with ThreadPoolExecutor(2) as callers:
            first, second = callers.map(lambda _: run(jobs.where, count=8), range(2))
    assert {*first, *second} == {HERE, worker} and workers_of(HERE) == [worker]


def test_an_idle_worker_goes_away(monkeypatch):
    worker = ready()
    monkeypatch.setattr(process, "IDLE_SECONDS", 0.2)
    run(jobs.where)
    eventually(lambda: not alive(worker), 50)


def fake_python(folder, name, script):
    program = folder / name
    program.write_text(f"#!/bin/sh\necho >> '{folder}/{name}.tried'\n{script}\n")
    program.chmod(0o755)
    return Interpreter(program)


def test_threads_serve_where_no_python_works_and_each_is_tried_once(
    fresh_pool, monkeypatch, tmp_path
):
    failing = fake_python(tmp_path, "failing", "exit 3")
    hanging = fake_python(tmp_path, "hanging", "exec sleep 1000")
    monkeypatch.setattr(process, "START_SECONDS", 0.5)
    found = [Interpreter(tmp_path / "absent"), hanging, failing]
    monkeypatch.setattr(pool, "interpreters", lambda: found)
    eventually(lambda: run(jobs.where, count=12) and not pool.shared_pool().possible)
    both = threading.Barrier(2, timeout=60)
    assert sorted(run(both.wait, count=2)) == [0, 1]
    assert run(jobs.where, count=20) == [HERE] * 20
    assert [each.read_text() for each in tmp_path.glob("*.tried")] == ["\n", "\n"]


def test_a_python_with_other_libraries_is_passed_over(fresh_pool, monkeypatch):
    monkeypatch.setattr(messages, "VERSIONS", b"another NumPy")
    eventually(lambda: run(jobs.where, count=12) and not pool.shared_pool().possible)
    assert not workers_of(HERE)


def test_a_program_that_embeds_python_starts_its_python_and_never_itself(
    fresh_pool, monkeypatch, tmp_path
):
    host = fake_python(tmp_path, "QGIS", "").program
    chatty = fake_python(tmp_path, "python3", f'echo Hello; exec "{sys.executable}" "$@"')
    monkeypatch.setattr(sys, "executable", str(host))
    found = interpreter.interpreters()
    monkeypatch.setattr(pool, "interpreters", lambda: found[-1:])
    assert found[-1].program == chatty.program and ready()
    assert [each.name for each in tmp_path.glob("*.tried")] == ["python3.tried"]


UNGUARDED = """
import os, sys, time
from pathlib import Path
from mixexp.runtime import messages
from mixexp.runtime.workers import Workers
from tests.runtime import jobs

with open("runs", "a") as runs:
    runs.write("ran")
messages.IMPORTABLE += ("tests.",)

def watch():
    if len(list(Path().glob("*.busy"))) == 2 and not Path("go").exists():
        if sys.argv[1] == "fork" and not os.fork():
            sys.stdin.read()
            os._exit(0)
        Path("go").touch()

with Workers(1, processes=2) as workers:
    for number in range(2):
        workers.submit(number, jobs.stay, os.getcwd())
    workers.results(watch)
"""


@pytest.mark.parametrize("ending", ["kill", "fork", "interrupt"])
def test_a_script_with_no_guard_runs_once_and_its_worker_ends_with_it(tmp_path, ending):
    (tmp_path / "script.py").write_text(UNGUARDED)
    env = {**os.environ, "PYTHONPATH": str(ROOT)}
    command, piped = [sys.executable, "-X", "dev", "script.py", ending], subprocess.PIPE
    with subprocess.Popen(command, cwd=tmp_path, env=env, stdin=piped, stderr=piped) as script:
        try:
            eventually((tmp_path / "go").exists)
            [worker] = workers_of(script.pid)
            script.send_signal(signal.SIGINT if ending == "interrupt" else signal.SIGKILL)
            eventually(lambda: not alive(worker), 50)
        finally:
            script.kill()
    assert (tmp_path / "runs").read_text() == "ran"


@pytest.mark.parametrize(
    "view", [np.s_[:], np.s_[::2, 1:], np.s_[::-1, ::-3], np.s_[:, 2], np.s_[:0], np.s_[1, 1, ...]]
)
@pytest.mark.parametrize("order", "CF")
def test_an_array_arrives_with_its_layout(view, order):
    array = np.asarray(np.arange(35.0).reshape(5, 7), order=order)[view]
    for sent in (array, np.broadcast_to(array, (2, *array.shape))):
        arrived = messages.unpacked(messages.packed(sent))
        np.testing.assert_array_equal(arrived, sent, strict=True)
        assert arrived.strides == sent.strides or not sent.size
