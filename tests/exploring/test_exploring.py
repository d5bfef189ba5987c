import numpy as np
import pandas as pd
import pytest
import torch
from scipy.spatial.distance import cdist

import vardass_engine as ve
from vardass_engine.charts.maps import distinct_colours
from vardass_engine.data.rows import dataset_table
from vardass_engine.exploring import view as views
from vardass_engine.exploring.minibatches import draw_batches
from vardass_engine.exploring.selection import neighbours_of, positions, search, within
from vardass_engine.exploring.staleness import staleness
from vardass_engine.exploring.stratification import Stratification
from vardass_engine.projection.neighbours import nearest
from vardass_engine.spreadsheet import to_csv


@pytest.fixture
def strata(clusters):
    return Stratification.build(views.input_view(clusters), 5, ve.MMD(sigmas=[2.0]))


def kernel_distances(points):
    return 2 - 2 * np.exp(-cdist(points, points, "sqeuclidean") / 8)


def test_the_table_and_typicality_match_the_dense_kernel(strata):
    for number, about in strata.table.iterrows():
        members, rows = strata.members(number), {"source": 90, "target": 70}[about["domain"]]
        distances = kernel_distances(strata.view.features[members])
        assert about["weight"] == len(members) / rows
        assert strata.variances[number] == pytest.approx(distances.sum() / 2 / rows**2, rel=1e-4)
        assert (
            strata.by_typicality(number).tolist() == members[distances.mean(1).argsort()].tolist()
        )


def test_drawn_batches_have_the_variance_that_the_page_states(strata):
    batches = draw_batches(strata)
    assert batches["stratified"].errors.mean() == pytest.approx(strata.variance, rel=0.05)
    assert batches["uniform"].errors.mean() == pytest.approx(strata.uniform_variance, rel=0.05)
    assert len(batches["stratified"].missed(3, strata)) == 0
    hit = set(strata.of_row[batches["uniform"].rows[3]])
    assert set(batches["uniform"].missed(3, strata)) == set(range(10)) - hit


def test_neighbours_come_from_each_domain_and_leave_out_the_row(strata):
    order = cdist(strata.view.features[[95]], strata.view.features)[0].argsort()[1:]
    found = neighbours_of(strata.view, 95, 4)
    assert found["source"].tolist() == order[order < 90][:4].tolist()
    assert found["target"].tolist() == order[order >= 90][:4].tolist()


def test_search_prefers_a_label_then_an_id_then_any_part():
    rows = pd.DataFrame({"id": ["cat", "a(1", "b"], "label": ["dog", "Cat", None]})
    found = [search(rows, text).tolist() for text in (" cat", "B", "a(", "o", "x")]
    assert found == [[1], [2], [1], [0], []]


def test_a_large_set_is_sampled_and_its_other_rows_can_be_placed(clusters, monkeypatch):
    monkeypatch.setattr(views, "MAP_ROWS", 150)
    view = views.input_view(clusters)
    assert [(view.drawn < 90).sum(), (view.drawn >= 90).sum()] == [80, 70]
    points, rows = view.features[view.drawn, :2], np.arange(160)
    closest = cdist(view.features, view.features[view.drawn]).argmin(1)
    np.testing.assert_array_equal(positions(view, points, rows), points[closest])
    inside = view.drawn[(np.abs(points) <= 1).all(1)]
    np.testing.assert_array_equal(within(view, points, [1, -1], [-1, 1]), inside)


@pytest.mark.parametrize("k", [16, 64, 256])
def test_strata_that_touch_on_the_map_get_different_colours(k):
    view = views.input_view(ve.shifted_moons(rows=3000))
    of_row = Stratification.build(view, k, ve.CORAL()).of_row
    colours, near = (
        distinct_colours(of_row, view.features),
        nearest(view.features, view.features, 6)[0],
    )
    across = of_row[:, None] != of_row[near]
    assert (colours[:, None] == colours[near])[across].mean() < 0.01


def test_strata_go_stale_only_when_the_features_move():
    rng = np.random.default_rng(0)
    first, second = (torch.tensor(rng.normal(size=(2, 200, 2))).float() for _ in range(2))

    def shares(turn):
        angles = {step: turn * step / 200 for step in range(0, 201, 5)}
        moving = {s: tuple(np.cos(a) * first + np.sin(a) * second) for s, a in angles.items()}
        return staleness(moving, 16, ve.CORAL()).query("rebuild_every == 200")["share"].tolist()

    still, moved = shares(0), shares(np.pi / 2)
    assert still == pytest.approx([still[0]] * len(still))
    assert moved[0] < 0.2
    assert moved[-1] > 0.9


def test_metadata_cannot_replace_the_products_own_columns(clusters):
    clusters.source.metadata["weight"] = np.full(90, 70.0)
    strata = Stratification.build(views.input_view(clusters), 5, ve.CORAL())
    table = strata.assignments(dataset_table(clusters))
    assert table["weight"].max() < 1
    assert table["weight (file)"][0] == 70


def test_exported_text_is_never_a_formula_and_numbers_stay_numbers():
    table = pd.DataFrame({"=a": ["=1+1", "-1", "-x", " @y", "ok"], "b": [-1.5, 2, 3, 4, 5]})
    lines = ["'=a,b", "'=1+1,-1.5", "-1,2.0", "'-x,3.0", "' @y,4.0", "ok,5.0"]
    assert to_csv(table).decode().splitlines() == lines
