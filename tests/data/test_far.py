"""Later data that is unlike the fitted data."""

import numpy as np
import pytest

import mixexp
from tests.api.samples import reader_of
from tests.data.georgia import but, counted, georgia, read


@pytest.fixture(scope="module")
def training():
    return read(georgia())


def far(training, data, **answers):
    return np.flatnonzero(reader_of(training, **answers).read(data).far).tolist()


def test_a_far_row_is_flagged(training):
    data = but("PctPov", 3, 536)
    data.loc[[9], "geometry"] = data.geometry[[9]].translate(2e6)
    assert far(training, data) == [3, 9] and far(training, data.iloc[3:4]) == [0]


@pytest.mark.parametrize("factor", [0.001, 0.01, 10, 100])
@pytest.mark.parametrize("name", ["PctFB", "PctRural", "PctPov"])
def test_an_input_in_other_units_stops(training, name, factor):
    data = georgia(**{name: georgia()[name] * factor})
    with pytest.raises(mixexp.Stop, match=f"“{name}” runs from .* other units"):
        far(training, data)
    assert bool(far(training, data, as_is=["far_field"])) == (factor > 1)


@pytest.mark.parametrize("factor", [3.2808, 0.001])
def test_places_in_other_units_stop(training, factor):
    data = georgia().set_geometry(georgia().scale(factor, factor, origin=(0, 0)))
    with pytest.raises(mixexp.Stop, match="far from the fitted map"):
        far(training, data)
    assert len(far(training, data, as_is=True)) == 159


def test_weights_are_checked_too(training):
    with pytest.raises(mixexp.Stop, match="“TotPop90” runs from"):
        counted(training, georgia(TotPop90=georgia().TotPop90 / 1000))
    with pytest.raises(mixexp.Stop, match="“TotPop90” is 400000000 in row 3"):
        counted(training, but("TotPop90", 3, 4e8))
    assert counted(training, but("TotPop90", 3, 99999999)) == georgia().TotPop90.drop(3).sum()


def test_any_part_of_the_map_and_a_modest_change_go_through(training):
    data = georgia()
    for name in ("PctFB", "PctRural", "PctPov", "TotPop90"):
        for part in (data.nsmallest(8, name), data.nlargest(8, name)):
            assert far(training, part) == []
    assert far(training, data.assign(PctPov=data.PctPov * 1.5)) == []
    assert far(read(data[data.centroid.y > data.centroid.y.quantile(0.3)]), data) == []


def test_shares_that_no_longer_add_up_are_far():
    data = georgia(PctUrban=100 - georgia().PctRural)
    training = read(data, inputs=["PctPov", "PctRural", "PctUrban"])
    assert far(training, data.assign(PctRural=but("PctRural", 3, 50).PctRural)) == [3]
    with pytest.raises(mixexp.Stop, match="added up to 100"):
        far(training, data.assign(PctRural=data.PctRural * 0.8))


@pytest.mark.parametrize("factor", [3.2808, 0.3048, 1.609])
def test_the_fitted_areas_in_slightly_other_units_stop(training, factor):
    with pytest.raises(mixexp.Stop, match="other units"):
        far(training, georgia(PctFB=georgia().PctFB * factor))
    assert not far(training, georgia(PctFB=georgia().PctFB / 2))


def test_the_largest_fitted_areas_are_not_in_other_units():
    data = georgia(TotPop90=georgia().TotPop90.astype(float) ** 2)
    assert not far(read(data, as_is="wild_value"), data.nlargest(5, "TotPop90"))


def test_a_wild_target_is_kept_out_of_an_observed_average(training):
    with pytest.raises(mixexp.Stop, match="“PctBach” is -1500"):
        counted(training, but("PctBach", [3, 4], -1500.3))


def test_a_wild_row_is_left_out_of_totals(training):
    data = but("PctPov", 3, 536)
    assert counted(training, data) == data.TotPop90.drop(3).sum()
    assert counted(training, data, as_is=["wild_value"]) == data.TotPop90.sum()
