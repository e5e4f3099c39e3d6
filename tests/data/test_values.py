"""Codes, zeros, wild values and text: mended, asked about, or let through."""

import numpy as np
import pytest

import mixexp
from tests.api.samples import read_table, same_rows
from tests.data.georgia import INPUTS, but, georgia, left_out, read, stopped, table

ROWS = [3, 40, 90]
NOISE = np.random.default_rng(0).normal(size=159)
pytestmark = pytest.mark.quick


def added(column, **options):
    return read(georgia(c=column), inputs=[*INPUTS, "c"], **options)


def with_value(column, value, rows=3):
    column = np.array(column, float)
    column[rows] = value
    return column


@pytest.mark.parametrize("name", ["PctPov", "PctBach"])
@pytest.mark.parametrize(
    "code", [-9999, -999, -99, 999, 9999, -666666666, 32767, 1e20, float(np.float32(-3.4028235e38))]
)
def test_a_far_code_is_as_if_null_before_and_after_the_fit(name, code):
    data, null = but(name, 3, code), read(but(name, 3, np.nan))
    training = read(data)
    assert same_rows(training, null) and left_out(training) == [3]
    (note,) = training.warnings
    assert f"“{name}” is {code:.10g} in row 3" in note
    for rows in (data, data.iloc[3:4]):
        values = read_table(read(georgia()), rows)[1]
        assert np.isnan([*values.inputs.ravel(), *values.target]).sum() == 1
    assert left_out(read(data, as_is=["missing_code"])) == []


def test_a_code_in_the_weights_or_among_categories_is_missing():
    assert left_out(read(but("TotPop90", 3, 9999999))) == [3]
    assert left_out(added(["a1", "b2", "-9999"] * 53)) == list(range(2, 159, 3))


@pytest.mark.parametrize("code", [-1, -9])
def test_a_near_code_is_asked_about_and_the_model_keeps_the_answer(code):
    data = but("PctPov", ROWS, code)
    missing, real = stopped(data, "possible_code", f"“PctPov” is {code} in row 3, row 40")
    assert left_out(missing) == ROWS and left_out(real) == []
    assert np.isnan(read_table(missing, data.iloc[3:4])[1].inputs[0, 2])
    assert read_table(real, data.iloc[3:4])[1].inputs[0, 2] == code


@pytest.mark.parametrize(
    "column",
    [
        with_value(NOISE.round(1), -1, ROWS),
        with_value(np.abs(3 * NOISE).round(1), -1),
        with_value(np.abs(5 * NOISE).round(), -1, ROWS),  # floors, with a basement
        with_value(np.abs(9 * NOISE).round(1), 99),
        with_value((9000 + 3000 * NOISE).round(), 9999),
        with_value((5000 * NOISE).round(), -999),
        np.exp(2 * NOISE),
        np.where(NOISE > 1, np.exp(2 * NOISE), 0),
        [-1, 0, 1] * 53,
    ],
)
def test_real_values_go_through(column):
    training = added(column)
    assert not training.left_out and not training.warnings


def test_a_code_averaged_into_values_stops():
    data = but("PctPov", [5, 32, 59], np.array([-783.6, -1494.2, -2686.3]))
    missing, real = stopped(data, "wild_value", "“PctPov”", "row 5, row 32 and row 59", "average")
    assert left_out(missing) == [5, 32, 59] and left_out(real) == []
    assert np.flatnonzero(~read_table(missing, data)[1].predictable).tolist() == [5, 32, 59]


@pytest.mark.parametrize(
    ("name", "value"), [("PctPov", 1990), ("PctFB", 640), ("PctBach", 8200), ("TotPop90", 4e8)]
)
def test_a_slip_stops(name, value):
    assert left_out(stopped(but(name, 3, value), "wild_value", f"“{name}”", "row 3")[0]) == [3]


def test_one_high_target_is_left_to_the_noise():
    training = read(but("PctBach", 3, 300))
    assert not training.left_out and "row 3" in training.warnings[0]


def test_rows_of_zeros_are_left_out_before_and_after_the_fit():
    data = georgia()
    data.loc[ROWS, ["PctBach", *INPUTS]] = 0
    training = read(data)
    assert same_rows(training, read(georgia().drop(ROWS))) and left_out(training) == ROWS
    assert np.flatnonzero(~read_table(training, data)[1].predictable).tolist() == ROWS
    data["PctBach"] = georgia().PctBach
    assert [left_out(each) for each in stopped(data, "zero_rows", "row 40")] == [ROWS, []]


def test_zeros_that_go_together_are_real():
    has = NOISE > -1
    garages = {"area": has * (300 + 50 * NOISE), "age": has * (20 + np.arange(159) % 60)}
    assert not read(georgia(**garages), inputs=[*INPUTS, *garages]).left_out


@pytest.mark.parametrize("flag", [" p", " b", " (e)", "*", " [r]"])
def test_flags_after_numbers_are_dropped(flag):
    data = georgia(PctPov=[f"{v}{flag * (n % 2)}" for n, v in enumerate(georgia().PctPov)])
    training = read(data)
    assert same_rows(training, read(georgia())) and "“PctPov” has flags" in training.warnings[0]
    assert read_table(read(georgia()), data.iloc[1:2])[1].inputs[0, 2] == georgia().PctPov[1]


@pytest.mark.parametrize("text", ["5 km", "1.2M", "1.2b", "(12.5)"])
def test_units_are_not_guessed_at(text):
    assert left_out(read(but("PctPov", 3, text))) == [3]


def test_codes_with_letters_stay_categories():
    assert len(added(["1 b", "2 b", "1 d"] * 53).encoding.schema.inputs[3].levels) == 3


def german(values, places):
    return [f"{value:,.{places}f}".translate(str.maketrans(",.", ".,")) for value in values]


def test_the_rest_of_the_table_settles_a_mark_or_it_is_asked():
    clean = georgia()
    data = georgia(PctPov=german(clean.PctPov, 2), TotPop90=german(clean.TotPop90, 0))
    assert read(data).values.sizes.sum() == clean.TotPop90.sum()
    point, comma = stopped(data.assign(PctPov=clean.PctPov), "decimal_mark", "15.744 or as 15744")
    assert comma.values.sizes.sum() == clean.TotPop90.sum() and point.values.sizes[0] == 15.744
    assert (
        read_table(read(clean), data.iloc[:1][[*INPUTS, "TotPop90", "geometry"]])[1].sizes == 15744
    )


@pytest.mark.parametrize("decimal", [None, ","])
def test_thousands_that_a_reader_took_for_fractions_stop(decimal):
    clean = georgia()
    data = georgia(PctPov=german(clean.PctPov, 2), TotPop90=clean.TotPop90 / 1000)
    fixed, _ = stopped(data, "thousands", "“TotPop90”", "15.744", decimal=decimal)
    assert fixed.values.sizes.tolist() == [n for n in clean.TotPop90 if n % 1000]
    assert read_table(fixed, data.iloc[:1])[1].sizes == 15744


@pytest.mark.parametrize(("form", "odd"), [("{}%", 0.31), ("£{}", "€20")])
def test_mixed_units_stop(form, odd):
    column = [odd if row == 3 else form.format(v) for row, v in enumerate(georgia().PctPov)]
    stopped(georgia(PctPov=column), "mixed_units", "“PctPov”", "row 3")


def test_spellings_of_a_level_are_merged_unless_they_are_short_codes():
    clean = ["South", "North East", "South"] * 53
    typed = ["SOUTH", "north-east", " south", *clean[3:]]
    training = added(typed)
    assert same_rows(training, added(clean)) and "merged" in training.warnings[0]
    assert read_table(added(clean), georgia(c=typed))[1].predictable.all()
    options = {"inputs": [*INPUTS, "c"]}
    choices = stopped(georgia(c=["Bw", "BW", "C"] * 53), "category_twins", "“Bw”", **options)
    assert [len(each.encoding.schema.inputs[3].levels) for each in choices] == [2, 3]


def test_text_that_was_not_decoded_stops():
    names = [n.encode("cp1252").decode("utf-8", "replace") for n in ["Ås", "Ös", "Berg"] * 53]
    stopped(georgia(c=names), "encoding", "“c”", "encoding", inputs=[*INPUTS, "c"])
    with pytest.raises(mixexp.Stop, match="encoding"):
        read_table(added(["Ås", "Ös", "Berg"] * 53), georgia(c=names))


def test_rows_that_a_quote_swallowed_stop_but_an_address_does_not():
    data = table(georgia(Name="12 High St, Flat 3\nAtlanta, GA 30303"))
    assert not read(data).warnings
    data.loc[28, "Name"] = "County\n" + table(georgia(Name="County"))[29:].to_csv(header=False)
    stopped(data[:29], "swallowed_rows", "“Name”", "row 28", "130 more lines")


def test_an_unknown_answer_is_refused():
    with pytest.raises(mixexp.InputError, match="Did you mean “wild_value”"):
        read(georgia(), as_is=["wild_values"])


def test_zeros_from_one_failed_join_stop():
    data = georgia()
    data.loc[ROWS, ["PctBach", "PctPov"]] = 0
    assert left_out(stopped(data, "zero_rows", "“PctPov” and “PctBach”")[0]) == ROWS
    garage = np.where(NOISE > -1, 1, 0)
    data = georgia(c=garage * (20 + 4 * NOISE), d=garage * (30 + 6 * NOISE[::-1]))
    assert not read(data, inputs=[*INPUTS, "c", "d"]).warnings


@pytest.mark.parametrize("flag", ["p", "e", "ᵖ", "(P)", " [note 1]"])
def test_flags_that_touch_the_number(flag):
    column = [f"{value:.1f}{flag * (row % 4 == 0)}" for row, value in enumerate(georgia().PctPov)]
    assert same_rows(read(georgia(PctPov=column)), read(georgia()))


def test_pence_beside_pounds_are_no_flag():
    column = [f"£{2 + value / 5:.2f}" for value in NOISE]
    assert left_out(added(["99.5p", *column[1:]])) == [0]
