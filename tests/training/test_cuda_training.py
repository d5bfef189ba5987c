"""Training on a GPU, and its CUDA graph, whose rules are also checked on the CPU."""

from contextlib import nullcontext
from unittest.mock import Mock

import pytest
import torch
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves
from trainers import make_trainer, trained

from vardass_engine.training import trainer as training
from vardass_engine.training.controls import CONTROLS

cuda = pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device")
every_kind_of_step = pytest.mark.parametrize(
    "settings", [{"discrepancy": "coral"}, {"discrepancy": "mmd"}, {"controls": CONTROLS}], ids=str
)
# These read a value back to the host, or send one from it.
FORBIDDEN = {"_local_scalar_dense", "nonzero", "masked_select", "equal", "lift_fresh"}


class Recording(TorchDispatchMode):
    """Like a CUDA graph, it repeats the same operations on the same memory, and runs no Python."""

    def __init__(self):
        super().__init__()
        self.operations, self.replays = [], 0

    def __torch_dispatch__(self, function, types, arguments=(), options=None):
        assert function.overloadpacket.__name__ not in FORBIDDEN
        result = function(*arguments, **options or {})
        self.operations.append((function, arguments, options or {}, result))
        return result

    @torch.no_grad()
    def replay(self):
        self.replays += 1
        if self.replays == 1:  # a real capture does no work, and this one did
            return
        for function, arguments, options, kept in self.operations:
            fresh = function(*arguments, **options)
            for old, new in zip(tree_leaves(kept), tree_leaves(fresh), strict=True):
                if old is not None and old.data_ptr() != new.data_ptr():
                    old.copy_(new)


@every_kind_of_step
def test_a_replayed_step_equals_one_that_runs_its_python(clusters, monkeypatch, settings):
    expected, graphs = trained(clusters, **settings), []
    fakes = {
        "CUDAGraph": lambda: graphs.append(Recording()) or graphs[-1],
        "graph": lambda graph, **_: graph,
        "Stream": Mock(),
        "current_stream": Mock(),
        "stream": nullcontext,
        "device": nullcontext,
    }
    monkeypatch.setattr("vardass_engine.training.cuda_graph.torch", Mock(cuda=Mock(**fakes)))
    monkeypatch.setattr(training, "uses_graphs", lambda problem: True)
    torch.testing.assert_close(trained(clusters, **settings), expected, atol=1e-5, rtol=0)
    assert {graph.replays for graph in graphs} == {9}


@cuda
@every_kind_of_step
def test_uniform_training_on_cuda_agrees_with_the_cpu(clusters, settings):
    on_card = trained(clusters, samplers=["uniform"], device="cuda", **settings)
    on_host = trained(clusters, samplers=["uniform"], **settings)
    torch.testing.assert_close(on_card, on_host, atol=1e-3, rtol=0, check_device=False)


@cuda
@every_kind_of_step
def test_the_graph_agrees_with_plain_launches(clusters, monkeypatch, settings):
    graphed = trained(clusters, device="cuda", embed_rows=60, **settings)
    monkeypatch.setattr(training, "uses_graphs", lambda problem: False)
    plain = trained(clusters, device="cuda", embed_rows=60, **settings)
    torch.testing.assert_close(graphed, plain, atol=1e-4, rtol=0)


@cuda
def test_steps_between_rebuilds_never_wait_for_the_card(clusters):
    trainer = make_trainer(clusters, device="cuda", discrepancy="mmd")
    try:
        for step in trainer.run():
            torch.cuda.set_sync_debug_mode("error" if 5 <= step < 9 else "default")
    finally:
        torch.cuda.set_sync_debug_mode("default")
    assert min(trainer.stopwatch.read().values()) > 0
