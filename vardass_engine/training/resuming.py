"""Everything that training carries from one round to the next, as named tensors."""

from collections.abc import Mapping

import torch
from torch import Tensor

from vardass_engine.training.trainer import Trainer


def state_of(trainer: Trainer) -> dict[str, Tensor]:
    """Take it just before a rebuild, since it holds no plans."""
    seconds = list(trainer.stopwatch.read().values())
    state = {
        "step": torch.tensor(trainer.step),
        "seconds": torch.tensor(seconds, dtype=torch.float64),
    }
    for number, sampler in enumerate(trainer.planner.samplers()):
        own = sampler.state()
        state |= {f"sampler.{number}.{name}": torch.from_numpy(own[name]) for name in own}
    return state | _live_tensors(trainer)


@torch.no_grad()
def restore(trainer: Trainer, state: Mapping[str, Tensor]) -> None:
    """Put a new trainer where `state` was taken."""
    for name, values in _live_tensors(trainer).items():
        values.copy_(state[name])
    for number, sampler in enumerate(trainer.planner.samplers()):
        prefix = f"sampler.{number}."
        own = {name.removeprefix(prefix): state[name] for name in state if name.startswith(prefix)}
        sampler.restore({name: values.numpy() for name, values in own.items()})
    for arm, seconds in zip(trainer.config.arms, state["seconds"].tolist(), strict=True):
        trainer.stopwatch.add(seconds, arm)
    trainer.step = int(state["step"])


def _live_tensors(trainer: Trainer) -> dict[str, Tensor]:
    moments = [values for optimiser in trainer.optimisers for values in optimiser.state]
    return {
        **trainer.stack.state_dict(prefix="models."),
        **{f"adam.{number}": values for number, values in enumerate(moments)},
        "sound": trainer.health.sound,
        "sound_steps": trainer.health.sound_steps,
    }
