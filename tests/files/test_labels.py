"""Labels of every kind, inside the file or in their own."""

import numpy as np
import pandas as pd
import pytest

from vardass_engine.errors import InputError


def test_one_class_has_one_spelling(rows, load):
    source, target = rows.frame(label=rows.y + 1), rows.frame(label=rows.y + 1.0)
    rows.check(load(source, target).target, rows.y + 1)
    source, target = rows.frame(label=rows.words), rows.frame(label=np.char.upper(rows.words))
    rows.check(load(source, target).target, rows.words)


def test_single_letters_keep_their_case(rows, load):
    letters = np.array(["a", "A", "b"])[rows.y]
    rows.check(load(rows.frame(label=letters)).source, letters)


def test_fractions_and_truth_values(rows, load):
    rows.check(load(rows.frame(y=rows.y + 0.5)).source, rows.y + 0.5)
    rows.check(load(rows.frame(label=rows.y > 0)).source, rows.y > 0)


def test_one_hot(rows, load, npz, npy, tmp_path):
    hot = np.eye(3)[rows.y]
    rows.check(load(npz(X=rows.x, Y=hot)).source, rows.y)
    rows.check(load(npz(X=rows.x.T, Y=hot.T)).source, rows.y)
    rows.check(load(npy("x", rows.x), source_labels=npy("y", hot)).source, rows.y)
    rows.check(load(pd.get_dummies(rows.frame(label=rows.words))).source, rows.words)
    pd.DataFrame({"x": list(rows.x), "y": list(hot)}).to_parquet(tmp_path / "a.parquet")
    rows.check(load(tmp_path / "a.parquet").source, rows.y)
    with pytest.raises(InputError, match="not one-hot"):
        load(npz(X=rows.x, Y=hot / 2))


@pytest.mark.parametrize("gap", ["", "-1", "-1.0", "NaN", "NA", "#REF!"])
def test_target_labels_partly_or_wholly_missing(gap, rows, load):
    source, known = rows.frame(label=rows.y), [*rows.y[:30]]
    dataset = load(source, rows.frame(label=known + [gap] * 10))
    rows.check(dataset.target, known + [""] * 10)
    assert "The target has 10 rows without a label." in dataset.notes
    rows.check(load(source, rows.frame(label=gap)).target, None)


def test_minus_one_is_a_class_if_the_source_has_it(rows, load):
    signs = np.where(rows.y, 1, -1)
    rows.check(load(rows.frame(label=signs), rows.frame(label=signs)).target, signs)


def test_classes_on_one_side_only(rows, load):
    notes = load(rows.frame(label=rows.y), rows.frame(label=rows.y + 1)).notes
    assert notes[:2] == (
        "Classes found only in the source: '0'.",
        "Classes found only in the target: '3'.",
    )
    assert "off by one" in notes[2]


def test_one_class_can_be_explored_but_not_adapted(rows, load):
    with pytest.raises(InputError, match="only one class, 'cat'"):
        load(rows.frame(label="cat"), rows.frame())
    assert load(rows.frame(label="cat")).notes == ("The source has only one class, 'cat'.",)
    rows.check(load(rows.frame(label="cat"), rows.frame(), label_column="none").source, None)


@pytest.mark.parametrize("header", ["", "label\n", "drink\n"])
@pytest.mark.parametrize("kind", ["y", "words"])
def test_label_file(header, kind, rows, load, npy):
    labels = getattr(rows, kind)
    text = header + "\n".join(map(str, labels))
    dataset = load(npy("a", rows.x), npy("b", rows.x.T), source_labels=text, target_labels=text)
    rows.check(dataset.source, labels)
    rows.check(dataset.target, labels)


def test_labels_on_one_line(rows, load):
    rows.check(load(rows.frame(), source_labels=",".join(map(str, rows.y))).source, rows.y)


def test_blank_lines_are_missing_labels(rows, load):
    labels = [*rows.words[:5], "", *rows.words[6:]]
    rows.check(load(rows.frame(), source_labels="\n".join(labels)).source, labels)


def test_a_label_file_leaves_a_binary_feature_alone(rows, load, npy):
    x = np.c_[rows.x, rows.y % 2]
    dataset = load(npy("a", x), npy("b", x), source_labels=npy("y", rows.y))
    for domain in dataset.domains.values():
        np.testing.assert_array_equal(domain.features, x)


def test_label_file_joins_by_id(rows, load):
    labels = pd.DataFrame({"ID": rows.ids, "label": rows.words})[::-1]
    rows.check(load(rows.frame(id=rows.ids), source_labels=labels).source, rows.words)


def test_label_files_among_the_uploads_pair_by_name(rows, load, npy):
    files = [npy("b_y", rows.y[9:]), npy("a_x", rows.x[:9]), npy("b_x", rows.x[9:])]
    rows.check(load([*files, npy("a_y", rows.y[:9])]).source, rows.y)


def test_projector_pair(rows, load, tmp_path):
    np.savetxt(tmp_path / "tensors.tsv", rows.x, delimiter="\t")
    about = pd.DataFrame({"name": rows.ids, "class": rows.words, "score": rows.x[:, 0]})
    about.to_csv(tmp_path / "metadata.tsv", sep="\t", index=False)
    dataset = load(tmp_path / "tensors.tsv", tmp_path / "metadata.tsv")
    rows.check(dataset.source, rows.words)
    assert (dataset.target, dataset.source.ids[2]) == (None, "s02")
    np.testing.assert_array_equal(dataset.source.metadata["score"], rows.x[:, 0])


def test_wrong_number_of_labels(rows, load, npy, npz):
    with pytest.raises(InputError, match=r"y\.npy has 30 labels, but x\.npy has 40 rows"):
        load(npy("x", rows.x), source_labels=npy("y", rows.y[:30]))
    with pytest.raises(InputError, match=r"30 labels, but 'X' has shape \(40, 4\)"):
        load(npz(X=rows.x, y=rows.y[:30]))


def test_one_hot_columns_stacked_after_the_features(rows, load, headerless, npy):
    hot = np.eye(3)[rows.y]
    for file in (headerless(rows.x, hot), npy("a", np.c_[rows.x, hot])):
        dataset = load(file, file)
        rows.check(dataset.source, rows.y)
        rows.check(dataset.target, rows.y)
        rows.check(load(file, headerless(rows.x)).target, None)
    with pytest.raises(InputError, match="could be the label"):
        load(rows.frame(cat=hot[:, 0], dog=hot[:, 1], emu=hot[:, 2]))
