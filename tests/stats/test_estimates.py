from unittest import mock

import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from statsmodels.stats.multitest import multipletests

from cap_core.stats.estimates import holm


@settings(max_examples=8)
@given(st.lists(st.sampled_from([0.001, 0.01, 0.02, 0.04, 0.6, None]), min_size=6, max_size=12))
def test_holms_correction_is_that_of_statsmodels_and_passes_over_undefined_tests(values):
    p = pd.Series([0.03, *values], dtype=float)
    adjusted = holm(p)
    assert adjusted.isna().equals(p.isna())
    with mock.patch("gc.collect"):  # which statsmodels calls, and takes seconds here
        expected = multipletests(p.dropna(), method="holm")[1]
    assert list(adjusted.dropna()) == pytest.approx(expected)
