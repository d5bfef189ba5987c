"""Which rows are the source and which the target, and which way round they are stored."""

import h5py
import numpy as np
import pandas as pd
import pytest

from vardass_engine.errors import ChoiceNeededError, InputError


@pytest.mark.parametrize(
    "names",
    [
        "Xs Ys Xt Yt",
        "X_src Y_src X_tar Y_tar",
        "source_features source_labels target_features target_labels",
        "source source_labels target target_labels",
        "x_train y_train x_test y_test",
        "Xs_train ys_train Xt_train yt_train",
        "art_X art_y photo_X photo_y",
    ],
)
@pytest.mark.parametrize("turn", [np.asarray, np.transpose])
def test_source_and_target_arrays(names, turn, rows, load, npz):
    arrays = (turn(rows.x[:9]), rows.y[:9], turn(rows.x), rows.y)
    dataset = load(npz(**dict(zip(names.split(), arrays, strict=True))))
    np.testing.assert_array_equal(dataset.source.features, rows.x[:9])
    rows.check(dataset.target, rows.y)


def test_hdf5_groups(rows, load, tmp_path):
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file.update({"source/x": rows.x, "source/y": rows.y, "target/x": rows.x})
    dataset = load(tmp_path / "a.h5")
    rows.check(dataset.source, rows.y)
    rows.check(dataset.target, None)


def test_unlabelled_target_is_turned_like_the_source(rows, load, npz):
    rows.check(load(npz(Xs=rows.x[:9].T, ys=rows.y[:9], Xt=rows.x.T)).target, None)


def test_unnamed_arrays(rows, load, npz):
    rows.check(load(npz(rows.x.T, rows.y)).source, rows.y)


def test_class_names_are_not_labels(rows, load, npz):
    rows.check(load(npz(classes=list("abcd"), X=rows.x, y=rows.y)).source, rows.y)
    rows.check(load(npz(classes=list("abcd"), X=rows.x)).source, None)


def test_feature_maps_are_flattened(rows, load, npz):
    rows.check(load(npz(X=rows.x.reshape(40, 2, 2, 1), y=rows.y)).source, rows.y)


def test_a_vector_under_each_id(rows, load, npz):
    source = load(npz(**dict(zip(rows.ids, rows.x, strict=True)))).source
    rows.check(source, None)
    assert source.ids.tolist() == rows.ids.tolist()


def test_several_matrices_need_a_choice(rows, load, npz):
    path = npz(layer3=rows.x * 2, layer4=rows.x, y=rows.y)
    with pytest.raises(ChoiceNeededError) as refusal:
        load(path)
    assert (refusal.value.option, refusal.value.choices) == ("array", ("layer3", "layer4"))
    rows.check(load(path, array="layer4").source, rows.y)


def test_one_choice_of_matrix_serves_both_sides(rows, load, npz):
    path = npz(src_pool=rows.x, src_fc=rows.x * 2, tgt_pool=rows.x, tgt_fc=rows.x * 2)
    rows.check(load(path, array="src_pool").target, None)


def test_samples_in_columns(rows, load, npy, headerless):
    rows.check(load(npy("a", rows.x.T), samples_in="columns").source, None)
    genes = pd.DataFrame(rows.x.T, index=list("abcd"), columns=rows.ids).to_csv()
    source = load(genes, samples_in="columns").source
    rows.check(source, None)
    assert (source.feature_names, source.ids[1]) == (tuple("abcd"), "s01")
    rows.check(load(headerless(rows.x.T), source_labels=headerless(rows.y)).source, rows.y)


@pytest.mark.parametrize(
    ("source", "target"), [("source", "target"), ("Train", "test"), ("0", "1"), ("src", "lab B")]
)
def test_domain_column(source, target, rows, load):
    in_source = np.arange(40) % 4 == 1
    dataset = load(rows.frame(label=rows.y, Domain=np.where(in_source, source, target)))
    np.testing.assert_array_equal(dataset.source.features, rows.x[in_source])
    np.testing.assert_array_equal(dataset.target.features, rows.x[~in_source])


def test_the_labelled_domain_is_the_source(rows, load):
    frame = rows.frame(label=[""] * 10 + [*rows.words[10:]], domain=["b"] * 10 + ["a"] * 30)
    dataset = load(frame)
    assert (len(dataset.source), len(dataset.target), dataset.target.labels) == (30, 10, None)


def test_several_domains_are_pooled_as_chosen(rows, load):
    sites = np.repeat(["art", "clip", "photo", "sketch"], 10)
    frame = rows.frame(label=rows.y, site=sites)
    assert load(frame, domain_column="site").target is None
    rest = load(frame, domain_column="site", target_domains=("Sketch",))
    np.testing.assert_array_equal(rest.source.features, rows.x[:30])
    assert rest.source.metadata["site"].tolist() == sites[:30].tolist()
    chosen = {"source_domains": ("art", "clip"), "target_domains": ("photo",)}
    dataset = load(frame, domain_column="site", **chosen)
    np.testing.assert_array_equal(dataset.target.features, rows.x[20:30])
    assert "Left out, being on neither side: 'sketch'." in dataset.notes
    with pytest.raises(ChoiceNeededError, match="no domain 'oil'"):
        load(frame, domain_column="site", target_domains=("oil",))
    with pytest.raises(InputError, match="both source and target"):
        load(frame, domain_column="site", source_domains=("art",), target_domains=("art",))


def test_a_mistyped_domain_is_named(rows, load):
    with pytest.raises(ChoiceNeededError, match="'sorce'"):
        load(rows.frame(domain=["source"] * 19 + ["sorce"] + ["target"] * 20))


def test_several_files_are_pooled(rows, load, tmp_path):
    frame = rows.frame(label=rows.y)
    frame[:15].to_csv(tmp_path / "a.csv", index=False)
    frame[15:].iloc[:, ::-1].to_parquet(tmp_path / "b.parquet")
    source = load([tmp_path / "a.csv", tmp_path / "b.parquet"], frame).source
    rows.check(source, rows.y)
    assert source.metadata["file"].tolist() == ["a.csv"] * 15 + ["b.parquet"] * 25


def test_rows_without_ids_keep_their_place_in_the_file(load):
    text = "a,b,domain\n1.5,1.5,source\n2.5,,source\n3.5,0.5,target\n4.5,2.5,source\n0.5,1,target\n"
    dataset = load(text, bad_cells="drop")
    assert (dataset.source.ids.tolist(), dataset.target.ids.tolist()) == (["1", "4"], ["3", "5"])


def test_two_files_of_one_name_are_told_apart(rows, load, tmp_path):
    files = [tmp_path / place / "x.csv" for place in ("lab", "field")]
    for file in files:
        file.parent.mkdir()
        rows.frame(label=rows.y).to_csv(file, index=False)
    assert load(*files).name == "x (source) → x (target)"
