import numpy as np
import pytest
import torch
from torch.testing import assert_close

from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError

every_loss = pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)


def with_gradients(function, source, target, *weights):
    sides = source.clone().requires_grad_(), target.clone().requires_grad_()
    value = function(*sides, *weights)
    return value, *torch.autograd.grad(value.sum(), sides)


@every_loss
@pytest.mark.parametrize("width", [4, 37], ids=["narrow", "wide"])
@pytest.mark.parametrize("weighted", [False, True], ids=["equal", "weighted"])
def test_value_and_gradient_match_the_dense_formula(loss, width, weighted):
    source, target = dense.clusters(13, width, 0), dense.clusters(9, width, 1, shift=0.5)
    weights = dense.equal_weights(13), dense.equal_weights(9)
    if weighted:
        weights = dense.random_weights(13, 2), dense.random_weights(9, 3)
    ours = with_gradients(loss.build(), source, target, *(weights if weighted else ()))
    assert_close(ours, with_gradients(loss.loss, source, target, *weights), rtol=1e-8, atol=1e-10)


@every_loss
def test_blocks_add_up_to_the_whole(loss, monkeypatch):
    monkeypatch.setattr("vardass_engine.discrepancy.base.CPU_BLOCK_ROWS", 8)
    source, target = dense.clusters(13, 3, 0), dense.clusters(9, 3, 1, shift=0.5)
    weights = dense.random_weights(13, 2), dense.random_weights(9, 3)
    assert_close(
        with_gradients(loss.build(), source, target, *weights),
        with_gradients(loss.loss, source, target, *weights),
    )


@pytest.mark.parametrize("outlier", [0, 300])
def test_mmd_without_a_gradient_matches_the_dense_formula(outlier, monkeypatch):
    """That is summed by compiled code, in float32 blocks."""
    monkeypatch.setattr("vardass_engine.discrepancy.fused.BLOCK_ROWS", 16)
    source = torch.stack([dense.clusters(31, 5, m) * (m + 1) for m in range(3)]).float()
    target = torch.stack([dense.clusters(22, 5, m + 5, shift=0.6) for m in range(3)]).float()
    source[0, 0] += outlier
    w, v = dense.random_weights(31, 0), dense.random_weights(22, 1)
    pairs = zip(source.double(), target.double(), strict=True)
    expected = torch.stack([dense.MMDS["mmd"].loss(*pair, w, v) for pair in pairs]).float()
    assert_close(MMD()(source, target, w, v), expected, rtol=2e-4 if outlier else 1e-5, atol=0)


@every_loss
def test_stacked_models_are_independent(loss):
    source = torch.stack([dense.clusters(7, 5, m) * (m + 1) for m in range(3)])
    target = torch.stack([dense.clusters(6, 5, m + 5, shift=0.3) for m in range(3)])
    w, v = (torch.stack([dense.random_weights(n, m) for m in range(3)]) for n in (7, 6))
    stacked = with_gradients(loss.build(), source, target, w, v)
    fitted = loss.build().fit(source, target)
    for m in range(3):
        alone = with_gradients(loss.loss, source[m], target[m], w[m], v[m])
        assert_close(tuple(part[m] for part in stacked), alone)
        assert_close(fitted.for_models(m)(source[m], target[m], w[m], v[m]), alone[0])


@every_loss
def test_fit_freezes_the_bandwidth_of_a_copy(loss):
    whole = dense.clusters(30, 4, 0), dense.clusters(25, 4, 1, shift=1.0)
    batch = 0.3 * whole[0][:6], 0.3 * whole[1][:5], dense.equal_weights(6), dense.equal_weights(5)
    unfitted = loss.build()
    fitted = unfitted.fit(*whole)
    assert fitted.is_frozen
    assert_close(
        with_gradients(fitted, *batch),
        with_gradients(lambda *sides: loss.loss(*sides, fitted_on=whole), *batch),
    )
    assert_close(unfitted(*batch), loss.loss(*batch))


@every_loss
def test_float32_keeps_its_digits(loss):
    offset = 1000 * loss.build().ignores_shift
    source, target = (dense.clusters(40, 64, s, offset + 0.2 * s).float() for s in (0, 1))
    weights = dense.equal_weights(40), dense.equal_weights(40)
    expected = with_gradients(loss.loss, source.double(), target.double(), *weights)
    for ours, exact in zip(with_gradients(loss.build(), source, target), expected, strict=True):
        assert ours.dtype == torch.float32
        assert (ours - exact).norm() < 2e-3 * exact.norm()


@every_loss
@pytest.mark.parametrize("rows", [1, 2, 6])
def test_equal_rows_give_zero_and_finite_gradients(loss, rows):
    same = torch.full((rows, 3), 0.7)
    value, *gradients = with_gradients(loss.build(), same, same)
    assert value.item() == pytest.approx(0, abs=1e-5)
    assert all(gradient.isfinite().all() for gradient in gradients)


@every_loss
def test_stratification_kernel_has_the_scale_of_the_loss(loss):
    source, target = dense.clusters(25, 4, 0), dense.clusters(20, 4, 1, shift=0.5)
    kernel = loss.build().fit(source, target).kernel(source)
    gram, weights = kernel(source, source), dense.random_weights(25, 0)
    assert_close(dense.pair_costs(gram), dense.pair_costs(loss.gram(source, source, target)))
    assert_close(kernel.diagonal(source), gram.diagonal())
    assert_close(kernel.embedding_norm(source, weights), weights @ gram @ weights)
    for rows in (2, 25):  # fewer and more rows than features
        assert_close(
            kernel.embedding_products(source[:rows], source, weights), gram[:rows] @ weights
        )


@every_loss
def test_ignores_shift_tells_the_truth(loss):
    source, target, built = dense.clusters(9, 3, 0), dense.clusters(8, 3, 1), loss.build()
    assert (
        torch.allclose(built(source, target), built(source + 2, target + 2)) == built.ignores_shift
    )


def test_mmd_has_second_derivatives():
    sides = dense.clusters(4, 2, 0).requires_grad_(), dense.clusters(3, 2, 1).requires_grad_()
    assert torch.autograd.gradgradcheck(MMD().fit(*sides), sides)


def test_median_skips_duplicates():
    source, target = dense.clusters(3, 5, 0).repeat(20, 1), dense.clusters(2, 5, 1)
    median = MMD().fit(source.float(), target.float()).median
    assert median.item() ** 2 == pytest.approx(dense.pooled_median(source, target), rel=1e-4)


@pytest.mark.parametrize("loss", [MMD(), CORAL()], ids=["mmd", "coral"])
def test_arrays_and_unscaled_weights_are_accepted(loss):
    source, target, w = dense.clusters(6, 3, 0), dense.clusters(5, 3, 1), dense.random_weights(6, 0)
    assert_close(loss(source.numpy(), target.numpy(), 7 * w.numpy()), loss(source, target, w))


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: MMD(sigmas=[]), "positive numbers"),
        (lambda: MMD(sigmas=[1.0, 0.0]), "positive numbers"),
        (lambda: MMD(kernel="cosine"), "Unknown kernel 'cosine'"),
        (lambda: MMD([1.0], kernel="linear"), "no bandwidth"),
        (lambda: CORAL(covariance_weight=0), "above zero"),
        (lambda: CORAL()(np.ones((3, 2)), np.ones((3, 4))), "same number of features"),
        (lambda: CORAL()(np.ones((0, 2)), np.ones((3, 2))), "at least one row"),
        (lambda: MMD()(np.ones((3, 2)), np.ones((3, 2)), np.ones(4)), "3 rows need 3 weights"),
    ],
)
def test_refusals(call, message):
    with pytest.raises(InputError, match=message):
        call()
