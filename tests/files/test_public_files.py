"""Files as researchers publish them. These tests skip where the files are not at hand."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from vardass_engine.data.preparation import Preparation

SURF = "office-caltech-surf/{}_SURF_L10.mat"
WINE = "wine-quality/winequality-{}.csv"
NEAREST_NEIGHBOUR = {
    **{"CA": 23.7, "CW": 25.8, "CD": 25.5, "AC": 26.0, "AW": 29.8, "AD": 25.5},
    **{"WC": 19.9, "WA": 23.0, "WD": 59.2, "DC": 26.3, "DA": 28.5, "DW": 63.4},
}


@pytest.mark.parametrize(
    ("pattern", "files", "counts", "width", "classes"),
    [
        (SURF, ["amazon", "caltech"], [958, 1123], 800, [10, 10]),
        (SURF, ["dslr", "webcam"], [157, 295], 800, [10, 10]),
        ("office-caltech-decaf6/{}.mat", ["dslr", "webcam"], [157, 295], 4096, [10, 10]),
        ("mnist-usps/{}", ["MNIST_vs_USPS.mat"], [2000, 1800], 256, [10, 10]),
        ("mnist-usps/{}", ["USPS_vs_MNIST.mat"], [1800, 2000], 256, [10, 10]),
        ("mnist-usps/{}", ["mnist_usps.npz"], [1000, 1000], 784, [10, 10]),
        ("amazon-reviews/{}_400.mat", ["books", "kitchen"], [2000, 1999], 400, [2, 2]),
        ("gas-drift/batch{}.dat", ["2", "6"], [1244, 2300], 128, [6, 6]),
        (WINE, ["red", "white"], [1599, 4898], 11, [6, 7]),
        ("projector/{}.tsv", ["tensors", "metadata"], [100], 784, [10]),
    ],
)
def test_sizes_with_no_option_given(shared, load, pattern, files, counts, width, classes):
    domains = load(*(shared / pattern.format(file) for file in files)).domains.values()
    assert [domain.features.shape for domain in domains] == [(count, width) for count in counts]
    assert [len(domain.classes) for domain in domains] == classes


def test_single_cell_domains(shared, load):
    path = shared / "single-cell/wu2020_200_v0_6.h5ad"
    whole = load(path, label_column="cluster_orig").source
    assert whole.features.shape == (200, 3000)
    in_blood = whole.metadata["source"] == "Blood"
    pair = load(path, label_column="cluster_orig", target_domains=("blood",))
    np.testing.assert_array_equal(pair.target.features, whole.features[in_blood])
    np.testing.assert_array_equal(pair.source.labels, whole.labels[~in_blood])


def test_wine_values(shared, load):
    red, white = (shared / WINE.format(colour) for colour in ("red", "white"))
    dataset, expected = load(red, white), np.loadtxt(white, delimiter=";", skiprows=1)
    np.testing.assert_array_equal(dataset.target.features, expected[:, :-1])
    np.testing.assert_array_equal(dataset.target.labels.astype(float), expected[:, -1])
    assert "Classes found only in the target: '9'." in dataset.notes


@pytest.mark.parametrize(("task", "published"), NEAREST_NEIGHBOUR.items())
def test_published_nearest_neighbour_accuracy(shared, load, task, published):
    names = {"A": "amazon", "C": "caltech", "D": "dslr", "W": "webcam"}
    dataset = load(*(shared / SURF.format(names[letter]) for letter in task))
    sides = {side: domain.features for side, domain in dataset.domains.items()}
    preparation = Preparation.fit(sides, standardise="per-domain", row_norm="sum")
    source, target = (preparation.apply(features, side) for side, features in sides.items())
    predicted = dataset.source.labels[cdist(target, source).argmin(axis=1)]
    assert round(100 * np.mean(predicted == dataset.target.labels), 1) == published
