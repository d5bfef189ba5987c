"""Degenerate features give the losses, strata and plans a right answer or a clear refusal."""

from contextlib import nullcontext

import numpy as np
import pytest
import torch

from tests.degenerate.cases import CASES, DISGUISED, NOISELESS, SOURCE, TARGET
from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.sampling import SAMPLERS
from vardass_engine.sampling.planning import plan, plan_pair
from vardass_engine.strata import METHODS
from vardass_engine.strata.build import stratify

every_case = pytest.mark.parametrize("case", CASES)
both_losses = pytest.mark.parametrize("name", ["mmd", "coral"])


def exact_loss(name, source, target):
    sides = [torch.as_tensor(side).double() for side in (source, target)]
    if not any(side.any() for side in sides):
        return 0
    return dense.LOSSES[name].loss(*sides, *(dense.equal_weights(len(z)) for z in sides)).item()


def refused(out_of_range=True):
    return pytest.raises(InputError, match="Standardise") if out_of_range else nullcontext()


@every_case
@pytest.mark.parametrize("name", ["mmd", "mmd-sigmas", "laplacian", "linear", "skada-mmd", "coral"])
def test_a_loss_is_right_and_has_a_gradient(case, name):
    source, target = (torch.tensor(side).float() for side in CASES[case][:2])
    loss, exact = dense.LOSSES[name].build(), exact_loss(name, source, target)
    expected = pytest.approx(exact, rel=1e-3, abs=1e-5 if abs(exact) < 1e-12 else 0)
    assert loss(source, target).item() == expected
    value = loss(source.requires_grad_(), target)
    assert (value.item(), value.dtype) == (expected, torch.float32)
    assert torch.autograd.grad(value, source)[0].isfinite().all()


@pytest.mark.parametrize(
    "pair",
    [case[:2] for case in DISGUISED.values()]
    + [((SOURCE * scale).astype("f4"), (TARGET * scale).astype("f4")) for scale in (1e30, 1e-30)],
    ids=[*DISGUISED, "scaled by 1e30", "scaled by 1e-30"],
)
def test_rescaling_or_shifting_leaves_mmd_unchanged(pair):
    for loss in (MMD(), MMD().fit(*pair)):
        assert loss(*pair).item() == pytest.approx(MMD()(SOURCE, TARGET).item(), rel=1e-4)


@pytest.mark.parametrize("name", ["mmd", "laplacian", "coral-no-mean"])
def test_one_domain_may_lie_far_from_the_other(name):
    pair = SOURCE.astype("f4"), (TARGET[:4] + 1e6).astype("f4")
    value = dense.LOSSES[name].build()(*pair).item()
    assert value == pytest.approx(exact_loss(name, *pair), rel=1e-3)


def test_a_loss_refuses_what_it_cannot_compute_but_passes_nan_features_on():
    with refused():
        CORAL()((SOURCE * 1e12).astype("f4"), TARGET.astype("f4"))
    with pytest.raises(InputError, match="weights"):
        MMD()(SOURCE, TARGET, np.zeros(len(SOURCE)))
    assert CORAL()(SOURCE * np.nan, TARGET).isnan()


@every_case
@both_losses
def test_every_method_gives_strata(case, name):
    features, _, k = CASES[case]
    for method in METHODS:
        in_kernel = method in ("refined", "paper", "kernel-kmeans")
        overflows = (case, name) == ("scaled by 1e8", "coral") and in_kernel
        with refused(overflows):
            labels = stratify(features, k, dense.LOSSES[name].build(), method).labels
            assert labels.unique().tolist() == list(range(min(k, len(features))))
            if case in NOISELESS:
                assert all(np.ptp(features[labels == h], axis=0).max() == 0 for h in labels)


@pytest.mark.parametrize("case", DISGUISED)
@pytest.mark.parametrize("rows", [150, 600], ids=["whole", "sampled"])
def test_rescaled_or_shifted_rows_get_strata_as_good(case, rows, monkeypatch):
    monkeypatch.setattr("vardass_engine.strata.refined.FIT_ROWS", 200)
    monkeypatch.setattr("vardass_engine.strata.refined.FIT_ROWS_PER_STRATUM", 1)
    monkeypatch.setattr("vardass_engine.strata.refined.GUESSING_ROWS", 150)
    disguised, plain = DISGUISED[case][0], dense.clusters(rows, 3, 0)
    scale, offset = np.polyfit(SOURCE.ravel(), disguised.ravel().astype(float), 1)
    features = (plain.numpy() * scale + offset).astype(disguised.dtype)
    gram = dense.MMDS["mmd"].gram(plain, plain, plain)
    found, best = (
        dense.stratified_variance(gram, stratify(x, 5, MMD()).labels) for x in (features, plain)
    )
    assert found == pytest.approx(best, rel=0.05)


@every_case
@both_losses
def test_every_sampler_gives_plans(case, name):
    *pair, k = CASES[case]
    loss = dense.LOSSES[name].build()
    for sampler in SAMPLERS:
        in_kernel = sampler in ("stratified", "balanced", "ordered")
        with refused((case, name) == ("scaled by 1e8", "coral") and in_kernel):
            plans = plan_pair(*pair, k, loss, sampler, steps=3)
            for features, made in zip(pair, plans, strict=True):
                dense.assert_valid(made, len(features), k, 3)
            if sampler != "ordered":
                assert plan(pair[0], k, loss, sampler, steps=3).indices.equal(plans[0].indices)


@pytest.mark.parametrize("sampler", sorted(set(SAMPLERS) - {"uniform"}))
@pytest.mark.parametrize("scale", [1e20, 1e-30])
def test_features_whose_squares_leave_float32_are_refused(sampler, scale):
    with refused():
        plan_pair(SOURCE * scale, TARGET * scale, 4, MMD(), sampler)
