"""No step from the read arrays on allocates more than in proportion to the rows."""

import tracemalloc

import numpy as np
import pytest
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

import vardass_engine as ve
from vardass_engine.cli import main
from vardass_engine.data.split import split_rows
from vardass_engine.data.store import save_dataset
from vardass_engine.exploring import diagnosis
from vardass_engine.exploring.view import input_view


class Values(TorchDispatchMode):
    """Counts the values in new tensors, which `tracemalloc` does not see."""

    largest = total = 0

    def __torch_dispatch__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        if not function.is_view:
            size = sum(part.numel() for part in tree_leaves(result) if hasattr(part, "numel"))
            self.largest, self.total = max(self.largest, size), self.total + size
        return result


def data(rows, width):
    source, target = np.random.default_rng(0).standard_normal((2, rows, width), np.float32)
    return ve.make_dataset(source, target + 0.5, source_labels=source[:, 0] > 0)


def peak_bytes(work):
    tracemalloc.start()
    try:
        work()
        return tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


@pytest.mark.parametrize(
    ("step", "copies"),
    [
        (input_view, 1),
        (save_dataset, 0),
        (lambda dataset: split_rows(dataset.target.features, 0.3, 0), 0),
    ],
    ids=["preparation", "storing", "split"],
)
def test_copies_of_the_data(step, copies):
    dataset = data(32_000, 256)
    assert peak_bytes(lambda: step(dataset)) < (copies + 0.3) * 2 * dataset.source.features.nbytes


@pytest.mark.parametrize(
    "words",
    [["strata"], ["variance"], ["compare", "--steps", "2", "--seeds", "1"]],
    ids=lambda words: words[0],
)
def test_four_times_the_rows_cost_at_most_four_times_the_values(words, monkeypatch, capsys):
    monkeypatch.setattr(diagnosis, "BATCH_SIZES", ())
    flags, costs = ["--discrepancy", "mmd", "--batch-size", "4", "--data-hash"], []
    for rows in (6_000, 24_000):
        key = save_dataset(data(rows, 4))
        with Values() as values:
            assert main([*words, *flags, key]) == 0
        costs.append(np.array([values.largest, values.total]))
    assert (costs[1] < 4.5 * costs[0]).all()
