import numpy as np

from mixexp.plots.maps import Basemap

POINTS = np.random.default_rng(0).random((300, 2))


def key_of(values):
    figure = Basemap([[]] * len(POINTS), POINTS).amounts(values, values)
    figure.draw_without_rendering()
    return figure.axes[-1]


def test_a_key_of_small_rates_needs_no_exponent():
    key = key_of(np.linspace(2e-6, 2e-5, 300))
    assert "0.00001" in [label.get_text() for label in key.get_xticklabels()]
    assert not key.xaxis.get_offset_text().get_text()


def test_a_rare_outcome_keeps_its_scale():
    assert key_of(np.r_[1.0, np.zeros(299)]).get_xlim() == (0, 1)
