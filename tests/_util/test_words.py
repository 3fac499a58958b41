import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from c45jit._util.words import shown
from c45jit.display.branch_text import threshold_text


@settings(derandomize=True)
@given(st.floats(allow_nan=False))
def test_a_printed_threshold_reads_back_exactly(threshold):
    assert float(threshold_text(threshold, "float64")) == threshold


@settings(derandomize=True)
@given(st.floats(allow_nan=False, width=32))
def test_a_printed_float32_threshold_reads_back_exactly(threshold):
    assert np.float32(threshold_text(threshold, "float32")) == threshold


@pytest.mark.parametrize(
    ("threshold", "unit", "text"),
    [
        (75.0, "float64", "75"),
        (1e-5, "float64", "1e-05"),
        (float(np.float32(0.1)), "float32", "0.1"),
        (1 + 2.0**-24, "float32", "1.0000000596046448"),
        (19_000.0, "date", "2022-01-08"),
        (19_000.5, "date", "2022-01-08"),
        (-0.5, "date", "1969-12-31"),
        (1_700_000_000e6, "datetime", "2023-11-14 22:13:20"),
        (1_700_000_000e6 + 1.5, "datetime", "2023-11-14 22:13:20.000001"),
        (-np.inf, "date", "-inf"),
    ],
)
def test_threshold_text(threshold, unit, text):
    assert threshold_text(threshold, unit) == text


@pytest.mark.parametrize("text", ['R&D <"x">', "<=50K", "'); DROP TABLE t; --", "[red]", "性别"])
def test_text_is_shown_as_it_is(text):
    assert shown(text) == text


def test_text_that_would_vanish_or_steer_a_terminal_is_quoted():
    assert [shown(text) for text in ("", "a ", "a\nb", "\x1b[2J")] == [
        "''",
        "'a '",
        r"'a\nb'",
        r"'\x1b[2J'",
    ]
