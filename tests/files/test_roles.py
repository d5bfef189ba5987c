"""An id, a saved row index or the label never becomes a feature silently."""

import numpy as np
import pandas as pd
import pytest

from vardass_engine.data.domain import Domain
from vardass_engine.data.files.matching import match_features
from vardass_engine.errors import ChoiceNeededError, InputError

SERIALS = np.random.default_rng(1).permutation(10**6)[:40] + 10**7
COUNTS = np.random.default_rng(2).poisson(1, (40, 6))
PIXELS = np.random.default_rng(3).integers(256, size=(40, 6))


def roles(dataset):
    return {column.name: column.role for column in dataset.columns}


def test_usual_names(rows, load):
    dataset = load(rows.frame(SampleID=rows.ids, Class=rows.y, fold=rows.y % 2, remark="fine"))
    rows.check(dataset.source, rows.y)
    assert roles(dataset) == {
        **dict.fromkeys(rows.frame(), "feature"),
        **{"SampleID": "id", "Class": "label", "fold": "metadata", "remark": "metadata"},
    }
    assert dataset.source.ids.tolist() == rows.ids.tolist()
    np.testing.assert_array_equal(dataset.source.metadata["fold"], rows.y % 2)


@pytest.mark.parametrize("name", ["id", "userid", "PassengerId", "patient_no", "Unnamed: 0"])
def test_numeric_ids(name, rows, load):
    source = load(rows.frame(label=rows.y, **{name: SERIALS})).source
    rows.check(source, rows.y)
    assert source.ids.tolist() == SERIALS.astype(str).tolist()


def test_ids_keep_their_digits(rows, load):
    for ids in ([f"{row:04}" for row in range(40)], [str(10**17 + row) for row in range(40)]):
        assert load(rows.frame(id=ids)).source.ids.tolist() == ids


@pytest.mark.parametrize("header", [True, False])
def test_shuffled_pandas_index(header, rows, load):
    index = np.random.default_rng(0).permutation(90)[:40]
    source = load(rows.frame(label=rows.y).set_axis(index).to_csv(header=header)).source
    rows.check(source, rows.y)
    assert source.ids.tolist() == index.astype(str).tolist()


def test_index_saved_twice_or_in_parquet(rows, load, tmp_path):
    frame = rows.frame(label=rows.y)
    rows.check(load(frame.reset_index().to_csv()).source, rows.y)
    frame.set_axis(pd.Index(SERIALS, name="accession")).to_parquet(tmp_path / "a.parquet")
    rows.check(load(tmp_path / "a.parquet").source, rows.y)


def test_a_first_column_of_serial_numbers_is_asked_about(rows, load):
    text = rows.frame(label=rows.y).set_axis(SERIALS).to_csv(index_label="accession")
    with pytest.raises(ChoiceNeededError, match="'accession' could be the id"):
        load(text)
    rows.check(load(text, id_column="accession").source, rows.y)
    np.testing.assert_array_equal(load(text, id_column="none").source.features[:, 0], SERIALS)


def test_measurements_with_names_like_roles_stay_features(rows, load):
    frame = rows.frame(acid=SERIALS, NO=COUNTS[:, 0], x=COUNTS[:, 1], y=COUNTS[:, 2], label=rows.y)
    assert load(frame).source.feature_names == tuple(frame.columns[:-1])


def test_word_counts_keep_every_word(rows, load):
    words = [first + second for first in "bcdfghjk" for second in "lmpqstvw"]
    words[30:33] = ["class", "source", "name"]
    counts = np.random.default_rng(0).poisson(1, (40, 64))
    source = load(pd.DataFrame(counts, columns=words).assign(label=rows.y)).source
    np.testing.assert_array_equal(source.features, counts)


@pytest.mark.parametrize("first", [True, False])
@pytest.mark.parametrize("kind", ["y", "words"])
def test_headerless_label_and_a_target_without_it(first, kind, rows, load, headerless):
    labels = getattr(rows, kind)
    source = headerless(labels, rows.x) if first else headerless(rows.x, labels)
    dataset = load(source, headerless(rows.x))
    rows.check(dataset.source, labels)
    rows.check(dataset.target, None)


def test_headerless_target_with_an_index_in_place_of_the_label(rows, load, headerless, npy):
    index = np.arange(40)
    rows.check(load(headerless(rows.x, rows.y), headerless(index, rows.x)).target, None)
    source, target = npy("a", np.c_[rows.x, rows.y]), npy("b", np.c_[index, rows.x])
    rows.check(load(source, target).target, None)


def test_target_without_a_header_follows_the_source(rows, load, headerless, npy):
    for target in (headerless(rows.x, rows.y), npy("a", np.c_[rows.x, rows.y])):
        rows.check(load(rows.frame(label=rows.y), target).target, rows.y)


def test_label_beside_pixels(rows, load, headerless, npy):
    for file in (headerless(rows.y, PIXELS), npy("a", np.c_[PIXELS, rows.y])):
        source = load(file).source
        np.testing.assert_array_equal(source.features, PIXELS)
        assert source.labels.tolist() == rows.y.astype(str).tolist()


def test_label_beside_counts_is_asked_about(rows, load, headerless, npy):
    for file in (headerless(COUNTS, rows.y), npy("a", np.c_[COUNTS, rows.y])):
        with pytest.raises(ChoiceNeededError, match="'column 7' could be the label"):
            load(file)
        np.testing.assert_array_equal(load(file, label_column="column 7").source.features, COUNTS)
        assert load(file, label_column="none").source.features.shape == (40, 7)


def test_label_with_an_unusual_name(rows, load):
    dataset = load(rows.frame(quality=rows.y))
    rows.check(dataset.source, rows.y)
    assert "'quality' was taken as the label" in dataset.notes[0]
    automatic = rows.frame(y=rows.y).set_axis([f"Var{at}" for at in range(1, 6)], axis=1)
    rows.check(load(automatic).source, rows.y)


@pytest.mark.parametrize(("place", "step"), [(0, 1), (2, 1), (4, 10)])
def test_doubtful_label_is_asked_about_unless_the_target_lacks_it(place, step, rows, load):
    frame = rows.frame()
    frame.insert(place, "grade", rows.y * step)
    with pytest.raises(ChoiceNeededError) as refusal:
        load(frame)
    assert (refusal.value.option, refusal.value.choices) == ("label_column", ("grade", "none"))
    rows.check(load(frame, rows.frame()).source, rows.y * step)


def test_a_second_label_or_a_prediction_is_not_a_feature(rows, load):
    frame = rows.frame(label=rows.words, class_id=rows.y, pred=rows.y, coarse_label=rows.y % 2)
    rows.check(load(frame).source, rows.words)
    rows.check(load(frame, label_column="Coarse Label").source, rows.y % 2)


def test_a_continuous_target_is_neither_label_nor_feature(rows, load):
    rows.check(load(rows.frame(target=rows.x.sum(axis=1))).source, None)


def test_chosen_and_ignored_columns(rows, load, npy):
    frame = rows.frame(label=rows.y, fold=rows.y)
    assert load(frame, feature_columns=("mass", "FOLD")).source.feature_names == ("mass", "fold")
    assert load(frame, ignore_columns=("mass",)).source.feature_names == ("width", "tilt", "heat")
    narrowed = load(npy("a", rows.x), ignore_columns=("column 1",)).source
    np.testing.assert_array_equal(narrowed.features, rows.x[:, 1:])


def test_misspelt_column_lists_the_real_ones(rows, load):
    with pytest.raises(ChoiceNeededError, match="no column 'lable'") as refusal:
        load(rows.frame(label=rows.y), label_column="lable")
    assert refusal.value.choices == (*rows.frame(), "label")


def test_target_columns_match_by_name(rows, load):
    target = rows.frame(Class=rows.y).iloc[:, ::-1].rename(columns={"mass": " MASS"})
    rows.check(load(rows.frame(label=rows.y), target).target, rows.y)


def test_names_that_differ_only_in_case_keep_their_roles(rows, load):
    frame = rows.frame(label=rows.y).set_axis(["A", "a", "b", "B", "label"], axis=1)
    rows.check(load(frame, frame.iloc[:, ::-1]).target, rows.y)


def test_one_feature_is_not_mistaken_for_labels(rows, load):
    dataset = load(rows.frame(label=rows.y)[["mass", "label"]], rows.frame()[["mass"]])
    np.testing.assert_array_equal(dataset.target.features, rows.x[:, 1:2])


def test_different_columns_or_widths(rows, load, headerless):
    source, target = rows.frame(label=rows.y), rows.frame().drop(columns="tilt")
    with pytest.raises(ChoiceNeededError, match=r"only first\.csv has 'tilt'") as refusal:
        load(source, target)
    assert load(source, target, ignore_columns=refusal.value.choices).source.features.shape[1] == 3
    with pytest.raises(InputError, match=r"first\.csv has 4 features and second\.csv has 3"):
        load(headerless(rows.x), headerless(rows.x[:, :3]))


def test_new_rows_take_a_models_features(rows):
    domain = Domain("new", rows.x, feature_names=("a", "B", "c", "d"))
    np.testing.assert_array_equal(match_features(domain, ["d", "b"]).features, rows.x[:, [3, 1]])
    with pytest.raises(InputError, match="lacks the feature columns 'e'"):
        match_features(domain, ["a", "e"])
    with pytest.raises(InputError, match="4 features, not the 5"):
        match_features(domain, None, 5)
