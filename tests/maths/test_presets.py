"""Presets against skada's own functions, and the settings that choose a loss."""

import subprocess
import sys
from pathlib import Path

import pytest
import torch
from skada.deep.losses import dan_loss, deepcoral_loss
from torch.testing import assert_close

from tests.maths import dense
from vardass_engine.discrepancy import DISCREPANCIES
from vardass_engine.discrepancy.mmd import KERNELS
from vardass_engine.discrepancy.presets import PRESETS, preset
from vardass_engine.errors import InputError
from vardass_engine.variance.settings import KERNEL_NAMES, LOSS_NAMES, PRESET_NAMES, LossSettings


@pytest.fixture
def float64_by_default():
    """skada makes its bandwidths in the default type."""
    torch.set_default_dtype(torch.float64)
    yield
    torch.set_default_dtype(torch.float32)


def pair(rows):
    sides = dense.clusters(rows, 7, 0), dense.clusters(rows - 3, 7, 1, shift=0.4)
    return tuple(side.requires_grad_() for side in sides)


def assert_same_loss(ours, theirs, sides):
    assert_close(ours, theirs, rtol=1e-5, atol=0)
    gradients = (torch.autograd.grad(value, sides) for value in (ours, theirs))
    assert_close(*gradients, rtol=1e-5, atol=1e-7)


@pytest.mark.usefixtures("float64_by_default")
@pytest.mark.parametrize("rows", [8, 15, 40])
@pytest.mark.parametrize(("name", "function"), [("mmd", dan_loss), ("coral", deepcoral_loss)])
def test_skada_value_and_gradient(name, function, rows):
    sides = pair(rows)
    assert_same_loss(preset("skada", name)(*sides), function(*sides), sides)


@pytest.mark.usefixtures("float64_by_default")
def test_weights_in_skada_mmd_act_as_repeated_rows():
    source, target = pair(6)
    counts = torch.tensor([1, 3, 2, 1, 4, 1]), torch.tensor([2, 1, 5])
    fitted = preset("skada", "mmd").fit(source, target)
    sigmas = [fitted.median.item() * 2 ** (i / 2 - 8) for i in range(33)]
    repeated = source.repeat_interleave(counts[0], 0), target.repeat_interleave(counts[1], 0)
    assert_same_loss(
        fitted(source, target, *counts), dan_loss(*repeated, sigmas=sigmas), (source, target)
    )


def test_domainbed_coral_divides_by_one_less_than_the_batch():
    source, target = sides = pair(12)
    centred = [z - z.mean(0) for z in sides]
    first, second = (z.T @ z / (len(z) - 1) for z in centred)
    expected = (first - second).square().mean() + (source.mean(0) - target.mean(0)).square().mean()
    assert_same_loss(preset("domainbed", "coral")(*sides), expected, sides)


@pytest.mark.parametrize(("library", "name"), [("dalib", "mmd"), ("skada", "dann")])
def test_unknown_presets_are_refused(library, name):
    with pytest.raises(InputError, match="Choose from"):
        preset(library, name)


@pytest.mark.parametrize(
    ("settings", "formula", "label"),
    [
        (LossSettings(), "coral", "CORAL"),
        (LossSettings("mmd"), "mmd", "MMD, Gaussian kernel"),
        (LossSettings("coral", "skada"), "skada-coral", "CORAL, skada preset"),
        (LossSettings("mmd", "domainbed"), "domainbed-mmd", "MMD, DomainBed preset"),
        (LossSettings("mmd", kernel="linear"), "linear", "MMD, linear kernel"),
        (
            LossSettings("mmd", kernel="laplacian", bandwidth=3.0),
            "laplacian-sigma",
            "MMD, Laplacian kernel, σ = 3",
        ),
    ],
)
def test_settings_build_the_loss_that_they_name(settings, formula, label):
    sides, weights = pair(9), (dense.equal_weights(9), dense.equal_weights(6))
    assert_close(settings.build()(*sides), dense.LOSSES[formula].loss(*sides, *weights))
    assert settings.label == label


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"kernel": "laplacian"}, "CORAL has no kernel"),
        ({"bandwidth": 2.0}, "CORAL has no kernel"),
        ({"discrepancy": "mmd", "preset": "skada", "kernel": "linear"}, "skada preset fixes"),
        ({"discrepancy": "mmd", "preset": "domainbed", "bandwidth": 1}, "DomainBed preset fixes"),
        ({"discrepancy": "mmd", "kernel": "linear", "bandwidth": 1}, "no bandwidth"),
        ({"discrepancy": "mmd", "bandwidth": 0}, "above zero"),
        ({"discrepancy": "mmd", "bandwidth": float("nan")}, "above zero"),
        ({"preset": "dalib"}, "Unknown preset"),
    ],
)
def test_contradictory_settings_are_refused(values, message):
    with pytest.raises(InputError, match=message):
        LossSettings(**values)


def test_settings_offer_everything_that_the_engine_has():
    assert list(LOSS_NAMES) == list(DISCREPANCIES)
    assert list(PRESET_NAMES) == list(PRESETS)
    assert list(KERNEL_NAMES) == list(KERNELS)


def test_settings_load_without_torch():
    code = "import sys, vardass_engine.variance.settings; print('torch' in sys.modules)"
    root = Path(__file__).parents[2]
    assert subprocess.check_output([sys.executable, "-c", code], cwd=root).strip() == b"False"
