"""The files that the Data page offers load with no option given."""

import pytest

from vardass_engine.data.builtin import digits
from vardass_engine.paths import ASSETS


@pytest.mark.parametrize(
    ("files", "count"),
    [(["source.csv", "target.csv"], 500), (["both_domains.csv"], 250), (["both_domains.npz"], 800)],
)
def test_sample_holds_rows_of_the_built_in_digits(files, count, load):
    def labelled_rows(domain):
        return set(zip(domain.labels, map(tuple, domain.features.tolist()), strict=True))

    sample = load(*(ASSETS / "samples" / file for file in files))
    for side, whole in digits("mfeat-uci").domains.items():
        assert (len(sample.domains[side]), sample.domains[side].classes) == (count, whole.classes)
        assert labelled_rows(sample.domains[side]) <= labelled_rows(whole)
    assert sample.notes == ()
