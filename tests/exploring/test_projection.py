import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn.decomposition import PCA
from sklearn.manifold import trustworthiness

import vardass_engine as ve
from vardass_engine.data.builtin import DIGIT_PAIRS
from vardass_engine.data.store import save_dataset
from vardass_engine.exploring.view import input_view
from vardass_engine.projection.maps import SHIPPED, map_name
from vardass_engine.projection.neighbours import nearest
from vardass_engine.projection.plane import pca, turned_towards
from vardass_engine.projection.settings import UmapSettings
from vardass_engine.projection.umap_fit import fit_umap

POINTS = (np.random.default_rng(0).normal(size=(300, 20)) * 0.8 ** np.arange(20)).astype("f4")


def test_pca_matches_scikit_learn_up_to_scale_and_sign():
    expected = PCA(2).fit_transform(POINTS.astype(float))
    assert np.abs(np.corrcoef(pca(POINTS + 50).T, expected.T)[[0, 1], [2, 3]]).min() > 0.9999


def test_a_mirrored_and_rotated_map_is_turned_back():
    reference = POINTS[:, :2] - POINTS[:, :2].mean(0)
    moved = reference @ [[0.6, 0.8], [0.8, -0.6]] + 3
    np.testing.assert_allclose(turned_towards(moved, reference), reference, atol=1e-5)


@pytest.mark.parametrize(
    ("metric", "name"),
    [("euclidean", "euclidean"), ("cosine", "cosine"), ("manhattan", "cityblock")],
)
def test_neighbours_match_scipy(metric, name):
    expected = np.sort(cdist(POINTS, POINTS, name))[:, 1:5]
    np.testing.assert_allclose(nearest(POINTS, POINTS, 5, metric)[1][:, 1:], expected, atol=1e-3)


@pytest.mark.parametrize("pair", DIGIT_PAIRS)
def test_the_shipped_maps_are_those_of_the_built_in_data(pair):
    dataset = ve.digits(pair)
    view = input_view(dataset, save_dataset(dataset))
    points = np.load(SHIPPED / map_name(view.key, UmapSettings()))  # else run scripts/build_maps.py
    assert trustworthiness(view.features[view.drawn][::8], points[::8]) > 0.85


def test_umap_keeps_neighbourhoods_places_duplicates_together_and_follows_an_anchor():
    features = np.concatenate([POINTS, np.repeat(POINTS[:1], 100, 0)])
    points = fit_umap(features, UmapSettings())
    assert trustworthiness(POINTS, points[:300]) > 0.85
    assert (points[300:] == points[0]).all()
    anchor = points[:, ::-1].copy()
    assert (
        np.linalg.norm(fit_umap(features * 1.01, UmapSettings(), anchor) - anchor, axis=1).mean()
        < 0.2
    )


@pytest.mark.parametrize("rows", [POINTS[:2], np.zeros((30, 4), "f4")])
def test_too_few_distinct_rows_still_get_finite_places(rows):
    assert np.isfinite(fit_umap(rows, UmapSettings())).all()
