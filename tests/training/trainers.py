from vardass_engine.data.split import split_rows
from vardass_engine.training.config import configure
from vardass_engine.training.problem import make_problem
from vardass_engine.training.trainer import Trainer

SMALL = {"steps": 12, "rebuild_every": 5, "batch_size": 7, "hidden": 9, "bottleneck": 4}


def make_trainer(dataset, **settings):
    config = configure(**SMALL | {"seeds": 3, "device": "cpu"} | settings)
    split = split_rows(dataset.target.features, config.holdout, config.first_seed)
    return Trainer(make_problem(dataset, split, config), config)


def trained(dataset, **settings):
    trainer = make_trainer(dataset, **settings)
    list(trainer.run())
    return trainer.stack.state_dict()
