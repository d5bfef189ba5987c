"""Noticing a model that has diverged, so that the others can go on."""

import torch
from torch import Tensor

from vardass_engine.training.config import SOURCE_ONLY, Config
from vardass_engine.training.verdict import Divergence

LARGEST_TASK_LOSS = 1e3  # guessing among a million classes costs 14
LARGEST_LOSS = 1e15  # beyond it Adam's squared gradients overflow, and the weights freeze


class Health:
    """It stays on the device, so that a step never waits for it."""

    def __init__(self, config: Config, device: torch.device) -> None:
        self._config, models = config, len(config.arms) * config.seeds
        self.sound = torch.ones(models, dtype=torch.bool, device=device)
        self.sound_steps = torch.zeros(models, dtype=torch.int64, device=device)

    def count_step(self, task_losses: Tensor, losses: Tensor, models: slice) -> None:
        bounded = (task_losses < LARGEST_TASK_LOSS) & (losses < LARGEST_LOSS)  # NaN is neither
        self.sound_steps[models].add_(self.sound[models].logical_and_(bounded))

    def screened(self, features: Tensor, models: slice) -> Tensor:
        """`(models, rows, d)` features, with zeros for a diverged model, which samplers accept."""
        sound = self.sound[models].logical_and_(features.sum((1, 2)).isfinite())
        return features if sound.all() else features.where(sound[:, None, None], 0)

    def divergences(self) -> list[Divergence]:
        config, found = self._config, []
        last_steps = self.sound_steps.masked_fill(self.sound, -1).tolist()
        unadapted = last_steps[config.models_of(SOURCE_ONLY)]
        for arm in config.arms:
            steps = last_steps[config.models_of(arm)]
            failed = [place for place, step in enumerate(steps) if step >= 0]
            if failed:
                step = min(steps[place] for place in failed)
                cause = _likely_cause(step, any(unadapted[place] >= 0 for place in failed))
                found.append(Divergence(arm, [config.seed_values[p] for p in failed], step, cause))
        return found


def _likely_cause(step: int, also_unadapted: bool) -> str:
    if not also_unadapted:
        return "lambda is too large"
    return "the learning rate is too high" if step else "the features need standardising"
