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
# Parts of the names of slow tests that are about our mathematics or logic, not about a library.
LEFT_OUT = """
    test_joint_distribution.py test_known_posteriors.py test_hard_targets.py
    a_run_stops_once a_stored_preview_continues other_sweeps_continue seeds_and_chains
    a_dask_cluster a_process_pool_gives_the_same_result threads_give_the_same progress_rises_to_one
    a_comparison_scores_each row_order_units resumes_as_the_saved a_changed_byte
    a_bend_beats held_out_rows one_class_is_a_binomial wide_priors_is_the_glm
    plain_rings_give plots_load_neither two_overlapping_branches distributed_as_simulated
    the_order_of_visits the_seed_decides continuing_adds continuing_lets a_continued_preview
    run_adds_a_converged the_demo_without every_algorithm_takes validation_compares_the_three
    a_saved_model_can_be_continued killed_as_it_writes batch_mode_fits_each a_kill_at_any
""".split()  # noqa: SIM905
called = set()


def pytest_addoption(parser):
    parser.addoption("--subset-for", help="the folder whose modules the subset must touch")


def pytest_collection_modifyitems(config, items):
    kept = {}
    for item in items:
        if not any(name in item.nodeid for name in LEFT_OUT):
            kept.setdefault(item.nodeid.partition("[")[0], item)
    config.hook.pytest_deselected(items=[item for item in items if item not in kept.values()])
    items[:] = kept.values()


def note_call(frame, event, argument):
    called.add((frame.f_code.co_filename, frame.f_code.co_name))


@pytest.fixture(autouse=True)
def trace_qt_threads(monkeypatch):
    """`threading.settrace` does not reach them."""
    if module := sys.modules.get("spatial_whatif.ui.dialogs.worker"):
        run = module.Worker.run

        def traced(worker):
            sys.settrace(note_call)
            run(worker)

        monkeypatch.setattr(module.Worker, "run", traced)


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
        # pytest prints this attribute, and never the exception's own text.
        session.shouldfail = f"No test of the subset calls {', '.join(missed)}. See {__file__}."
        raise session.Failed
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
        if isinstance(node, ast.FunctionDef) and not all(map(is_inert, node.body))
    ]


def is_inert(line):
    return isinstance(line, ast.Expr) and isinstance(line.value, ast.Constant)
