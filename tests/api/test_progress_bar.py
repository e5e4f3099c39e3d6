import pytest

import mixexp
from mixexp.runtime import control
from tests.api.samples import columns


def test_a_fit_draws_one_line_that_ends_full(capsys, monkeypatch):
    monkeypatch.setattr(control, "PAUSE_SECONDS", 0)
    mixexp.fit(columns(), "y", ["a"], chains=1, preview=True, progress=True)
    printed = capsys.readouterr()
    _, first, *between, last = printed.err.split("\r")
    assert first == f"[{'.' * 24}]   0% Preparing"
    assert any("Previewing, about 0:" in line for line in between)
    assert last.split() == [f"[{'#' * 24}]", "100%", "Done"]
    assert printed.err.count("\n") == 1 and not printed.out


def test_a_cancelled_bar_ends_its_line_and_is_not_done(capsys):
    answers = iter([False, True])
    with pytest.raises(mixexp.Cancelled):
        mixexp.fit(columns(), "y", ["a"], progress=True, cancelled=lambda: next(answers, True))
    assert capsys.readouterr().err.endswith("Preparing\n")


def test_nothing_is_printed_unless_asked_for(model, data, capsys):
    model.predict(data, progress=False)
    assert capsys.readouterr() == ("", "")
    with pytest.raises(mixexp.InputError, match="Set progress to True"):
        model.predict(data, progress="yes")
