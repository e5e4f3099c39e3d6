"""A pytest plugin for the legs that repeat the tests on old versions.

It keeps the first case of each test but the slow ones, so new tests join by themselves. It then
fails the run unless what is left has called a function of every module in the named folder.
"""

import ast
import sys
import threading
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
# Slow, and about the mathematics or about our own logic more than about a library's behaviour.
LEFT_OUT = (
    "test_joint_distribution.py",
    "test_known_posteriors.py",
)
# Their cases run different modules.
EVERY_CASE = ()
called = set()


def pytest_addoption(parser):
    parser.addoption("--subset-for", help="the folder whose modules the subset must touch")


def pytest_collection_modifyitems(config, items):
    kept = {}
    for item in items:
        if not any(name in item.nodeid for name in LEFT_OUT):
            every = item.originalname in EVERY_CASE
            kept.setdefault(item.nodeid if every else item.nodeid.partition("[")[0], item)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept.values()])
    items[:] = kept.values()


def note_call(frame, event, argument):
    called.add((frame.f_code.co_filename, frame.f_code.co_name))


@pytest.hookimpl(wrapper=True)
def pytest_runtestloop(session):
    sys.settrace(note_call)
    threading.settrace(note_call)
    try:
        result = yield
    finally:
        sys.settrace(None)
    missed = untouched(ROOT / session.config.getoption("--subset-for"), called)
    if missed:
        raise session.Failed(
            f"No test of the subset calls {', '.join(missed)}. See tests/package/subset.py."
        )
    return result


def untouched(folder, calls):
    return [
        path.relative_to(folder.parent).as_posix()
        for path in sorted(folder.rglob("*.py"))
        if (names := functions_in(path)) and not any((str(path), name) in calls for name in names)
    ]


def functions_in(path):
    """Those with work to do, as a protocol's have not."""
    return [
        node.name
        for node in ast.walk(ast.parse(path.read_text("utf-8")))
        if isinstance(node, ast.FunctionDef)
        and not all(isinstance(getattr(line, "value", None), ast.Constant) for line in node.body)
    ]
