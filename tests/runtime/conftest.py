import pytest

from mixexp.runtime import messages, pool


@pytest.fixture(scope="module", autouse=True)
def two_cores():
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("MIXEXP_CORES", "2")
        patch.setattr(messages, "IMPORTABLE", (*messages.IMPORTABLE, "tests.runtime.jobs."))
        yield
    pool.stop_workers()


@pytest.fixture
def fresh_pool(monkeypatch):
    """No worker is running, and none has been looked for."""
    pool.stop_workers()
    monkeypatch.setattr(pool, "_pools", {})
    yield
    pool.stop_workers()
