"""Files that are read for a model to predict."""

import numpy as np
import pytest
from sklearn.datasets import dump_svmlight_file

import vardass_engine as ve
from vardass_engine.data.files import readers
from vardass_engine.training.prediction import load_rows


def trained(source, target=None):
    run = ve.compare(ve.load_dataset(source, target), steps=2, seeds=1, batch_size=4)
    return ve.load_model(run.model_file())


def read_for(model, file):
    return load_rows(model, [file], "target", ve.ReadOptions(), "cpu", lambda text, share: None)


@pytest.mark.parametrize("zero_based", [False, True])
def test_libsvm_rows_may_lack_the_first_or_the_last_feature(rows, tmp_path, zero_based):
    def saved(name, values):
        dump_svmlight_file(values, rows.y, str(tmp_path / name), zero_based=zero_based)
        return tmp_path / name

    model = trained(saved("a.libsvm", rows.x), saved("b.libsvm", rows.x + 1))
    for present in ([1, 1, 1, 0], [0, 1, 1, 1], [0, 1, 1, 0]):
        found = read_for(model, saved("new.libsvm", rows.x * present)).source.features
        np.testing.assert_allclose(found, rows.x * present)
    with pytest.raises(ve.InputError, match="8 features, not the 4"):
        read_for(model, saved("new.libsvm", np.tile(rows.x, 2)))


def test_a_file_of_two_domains_is_read_once_and_in_order(rows, tmp_path, monkeypatch):
    file = tmp_path / "both.csv"
    rows.frame(label=rows.y, domain=["target", "source"] * 20).to_csv(file, index=False)
    model, reads, read = trained(file), [], readers._READERS[".csv"]
    monkeypatch.setitem(readers._READERS, ".csv", lambda *given: reads.append(1) or read(*given))
    rows.check(read_for(model, file).source, rows.y)
    assert len(reads) == 1
