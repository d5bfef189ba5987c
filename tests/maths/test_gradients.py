import numpy as np
import pytest
import torch
from torch.nn.functional import cross_entropy

from tests.maths import dense
from vardass_engine.discrepancy import CORAL, MMD
from vardass_engine.errors import InputError
from vardass_engine.sampling.planning import plan_pair
from vardass_engine.variance.gradients import gradient_errors

SOURCE, TARGET = dense.clusters(70, 6, 0), dense.clusters(50, 6, 1, shift=0.5)
CLASSES = SOURCE[:, :3].argmax(1)
BODY, HEAD = (
    torch.tensor(np.random.default_rng(0).normal(0, 0.3, shape), requires_grad=True)
    for shape in [(6, 4), (4, 3)]
)


def embed(rows):
    return (rows.flatten(1) @ BODY).tanh()


def measure(loss, k, **changes):
    arguments = {
        "embed": embed,
        "classify": lambda features: features @ HEAD,
        "parameters": [BODY, HEAD],
        "source": SOURCE,
        "target": TARGET,
        "source_classes": CLASSES,
        "batches": 5,
    }
    return gradient_errors(discrepancy=loss, k=k, **arguments | changes)


def flat_gradient(value):
    parts = torch.autograd.grad(value, [BODY, HEAD], materialize_grads=True)
    return torch.cat([part.flatten() for part in parts])


@pytest.mark.parametrize("name", ["mmd", "coral", "skada-mmd", "skada-coral"])
def test_errors_match_plain_autograd_when_rows_pass_in_blocks(name, monkeypatch):
    monkeypatch.setattr("vardass_engine.variance.gradients.BLOCK_VALUES", 5 * 6)
    loss, features = dense.LOSSES[name], (embed(SOURCE).detach(), embed(TARGET).detach())

    def gradients(s, t, w, v):
        w, v = w.double(), v.double()
        gap = loss.loss(embed(SOURCE[s]), embed(TARGET[t]), w, v, fitted_on=features)
        task = w @ cross_entropy(embed(SOURCE[s]) @ HEAD, CLASSES[s], reduction="none")
        return torch.stack([flat_gradient(gap), flat_gradient(task)])

    seen = []
    found = measure(loss.build(), 8, embed=lambda rows: seen.append(len(rows)) or embed(rows))
    full = gradients(slice(None), slice(None), dense.equal_weights(70), dense.equal_weights(50))
    assert max(seen) == 5
    assert [found.discrepancy_norm, found.task_norm] == pytest.approx(full.norm(dim=1).tolist())
    for sampler in ("uniform", "stratified", "balanced"):
        s, t = plan_pair(*features, 8, loss.build().fit(*features), sampler, steps=5)
        batches = torch.stack(list(map(gradients, s.indices, t.indices, s.weights, t.weights)))
        relative = ((batches - full).norm(dim=2) / full.norm(dim=1)).numpy()
        cosines = torch.cosine_similarity(batches, full, dim=2).numpy()
        for at, errors in enumerate([found.discrepancy[sampler], found.task[sampler]]):
            assert errors.relative_errors == pytest.approx(relative[:, at], rel=1e-4)
            assert errors.relative_error**2 == pytest.approx(
                np.mean(relative[:, at] ** 2), rel=1e-4
            )
            assert errors.cosine == pytest.approx(cosines[:, at].mean(), abs=1e-4)
    assert BODY.grad is HEAD.grad is None


def test_a_batch_of_every_row_has_no_error_even_without_grad_mode():
    images = {"source": SOURCE.view(70, 2, 3), "target": TARGET.view(50, 2, 3)}
    with torch.no_grad():
        found = measure(MMD(), 100, source_classes=CLASSES.numpy(), **images)
    for errors in [*found.discrepancy.values(), *found.task.values()]:
        assert errors.relative_error == pytest.approx(0, abs=1e-5)
        assert errors.cosine == pytest.approx(1)


def test_strata_lower_the_error_on_clustered_rows_also_against_a_sample(monkeypatch):
    exact = measure(MMD(), 8, batches=30)
    monkeypatch.setattr(MMD, "reference_rows", 48)
    sampled = measure(MMD(), 8, batches=30)
    assert (exact.sampled_rows, sampled.sampled_rows) == (None, 96)
    assert exact.sampling_error == 0 < sampled.sampling_error
    assert sampled.discrepancy_norm == pytest.approx(exact.discrepancy_norm, rel=0.3)
    for found in (exact, sampled):
        errors = found.discrepancy
        assert errors["stratified"].relative_error < 0.85 * errors["uniform"].relative_error


def test_unlabelled_rows_add_nothing_to_the_task_loss():
    classes = CLASSES.where(torch.arange(70) < 30, -1)
    loss = cross_entropy(embed(SOURCE[:30]) @ HEAD, CLASSES[:30], reduction="sum") / 70
    found = measure(CORAL(), 8, source_classes=classes)
    assert found.task_norm == pytest.approx(flat_gradient(loss).norm().item())


def test_a_frozen_body_has_no_discrepancy_gradient():
    found = measure(CORAL(), 8, embed=lambda rows: embed(rows).detach(), parameters=[HEAD])
    assert found.discrepancy_norm == 0
    assert np.isnan(found.discrepancy["uniform"].relative_error)
    assert found.task["uniform"].relative_error > 0


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"target": None}, "needs a target"),
        ({"source_classes": CLASSES[:5]}, "70 class numbers"),
        ({"parameters": [BODY.detach()]}, "requires a gradient"),
    ],
)
def test_refusals(changes, message):
    with pytest.raises(InputError, match=message):
        measure(CORAL(), 8, **changes)
