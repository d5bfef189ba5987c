"""A GPU gives what the CPU gives."""

import pytest
import torch
from torch.testing import assert_close

from tests.maths import dense
from vardass_engine.discrepancy import DISCREPANCIES
from vardass_engine.sampling import SAMPLERS
from vardass_engine.sampling.planning import plan_pair
from vardass_engine.strata import METHODS
from vardass_engine.strata.build import stratify
from vardass_engine.variance.curves import variance_curves
from vardass_engine.variance.estimates import batch_estimates
from vardass_engine.variance.exact import stratified_variance
from vardass_engine.variance.gradients import gradient_errors
from vardass_engine.variance.measured import embedding_errors

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
both_losses = pytest.mark.parametrize("build", DISCREPANCIES.values(), ids=DISCREPANCIES)
DEVICES = ("cpu", "cuda")


def pair(device):
    return tuple(dense.clusters(500, 8, seed, 0.5 * seed).float().to(device) for seed in (0, 1))


@pytest.mark.parametrize("loss", dense.LOSSES.values(), ids=dense.LOSSES)
def test_value_and_gradient(loss):
    results = []
    for device in DEVICES:
        sides = [side[:40].double().requires_grad_() for side in pair(device)]
        value = loss.build()(*sides, dense.random_weights(40, 0))
        results.append((value, *torch.autograd.grad(value, sides)))
    assert_close(*results, check_device=False)


@both_losses
@pytest.mark.parametrize("method", METHODS)
def test_strata_are_as_good(build, method):
    loss, variances = build().fit(*pair("cpu")), []
    for device in DEVICES:
        features = pair(device)[0]
        strata = stratify(features, 12, loss, method)
        assert strata.labels.device == features.device
        variances.append(stratified_variance(features, strata, loss))
    assert variances[1] == pytest.approx(variances[0], rel=0.15)


@both_losses
@pytest.mark.parametrize("k", [32, 256], ids=["averaged landmarks", "plain landmarks"])
def test_large_strata_are_as_good_and_repeatable(build, k):
    """So many rows are fitted on a sample, with guessed moves."""
    on_host = dense.clusters(60_000, 160, 0).float()
    features, loss = on_host.cuda(), build().fit(on_host[:500], on_host[500:1000])
    found = [stratify(x, k, loss) for x in (on_host, features, features)]
    assert found[1].labels.equal(found[2].labels)
    cpu, card, _ = (stratified_variance(features, strata, loss) for strata in found)
    assert card == pytest.approx(cpu, rel=0.03)


@both_losses
def test_a_loss_far_from_the_origin(build):
    sides = [side + 1e6 for side in pair("cuda")]
    exact = build()(*(side.cpu().double() for side in sides))
    assert build()(*sides).item() == pytest.approx(exact.item(), rel=1e-3)


@both_losses
@pytest.mark.parametrize("sampler", SAMPLERS)
def test_plans_stay_on_the_device(build, sampler):
    features = pair("cuda")[0]
    made, _ = plan_pair(features, features, 12, build(), sampler)
    assert made.indices.device == made.weights.device == features.device
    on_host = type(made)(made.indices.cpu(), made.weights.cpu())
    expected = embedding_errors(features.cpu(), on_host, build())
    assert embedding_errors(features, made, build()) == pytest.approx(expected, rel=1e-2)


@both_losses
def test_diagnostics_of_uniform_batches(build):
    results = []
    for device in DEVICES:
        sides, layer = pair(device), torch.eye(8, device=device, requires_grad=True)
        classes = sides[0].argmax(1)
        errors = gradient_errors(
            lambda x, w=layer: x @ w, torch.tanh, [layer], *sides, classes, build(), 12, batches=8
        )
        results.append(
            [
                variance_curves(*sides, build(), [12]).variance["uniform"][0],
                batch_estimates(*sides, build(), 12).samplers["uniform"].rmse,
                errors.discrepancy["uniform"].relative_error,
                errors.task["uniform"].relative_error,
            ]
        )
    assert results[1] == pytest.approx(results[0], rel=1e-3)
