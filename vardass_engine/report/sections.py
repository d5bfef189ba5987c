"""A run's charts, in the order in which a report tells its story. One with no data is left out."""

from vardass_engine.charts import classes, outcomes
from vardass_engine.charts.training import curve, curve_headings
from vardass_engine.errors import InputError
from vardass_engine.report.section import Panel, Section
from vardass_engine.report.strata_map import strata_section
from vardass_engine.runs.confusion import Confusion
from vardass_engine.runs.data import dataset_of
from vardass_engine.runs.folder import Run
from vardass_engine.training.verdict import Verdict


def sections(run: Run) -> list[Section]:
    dataset, verdict = dataset_of(run), run.verdict
    has_map = run.has_model() and run.config.candidate in run.sound_arms
    return [
        *([_outcome(run, verdict)] if verdict else []),
        _training(run),
        *([strata_section(run, dataset)] if dataset and has_map else []),
        _classes(run),
    ]


def _outcome(run: Run, verdict: Verdict) -> Section:
    config = run.config
    height = 60 + 36 * len(config.arms)
    accuracy = Panel(
        "Accuracy at the last step",
        outcomes.seed_accuracies(run),
        "A dot for each seed, and a bar at their mean.",
        3,
        height,
    )
    overhead = Panel(
        "Overhead", outcomes.training_times(run), "For all seeds, rebuilds included.", 3, height
    )
    words = (
        "Each arm is one way to train. For each seed the arms share their starting weights and "
        "steps. Source-only does not adapt, and uniform draws its batches at random."
    )
    is_scored = verdict.test_rows and run.sound_arms
    return Section("Arms", words, (accuracy, overhead) if is_scored else (overhead,))


def _training(run: Run) -> Section:
    config, metrics = run.config, run.metrics()
    panels = []
    for metric, (title, note) in curve_headings(config).items():
        logged = set(metrics["arm"][metrics[metric].notna()])
        figure = curve(metrics, metric, tuple(a for a in config.arms if a in logged), config.steps)
        if not figure.tables["table"].empty:
            panels.append(Panel(title, figure, note))
    if not panels:
        return Section("Training", "The run ended before it had a curve to draw.")
    words = (
        "Variance is the noise in what one batch says about a domain, and discrepancy is how far "
        "apart the domains still are."
    )
    if config.seeds > 1:
        words += f" Lines are means over {config.seeds} seeds, in a band from lowest to highest."
    return Section("Training", words, tuple(panels))


def _classes(run: Run) -> Section:
    try:
        confusion = Confusion.of(run)
    except InputError as error:
        return Section("Classes", str(error))
    accuracy = Panel(
        "Accuracy by class",
        classes.class_accuracy(confusion),
        f"Means over the seeds. {classes.key_to_marks(confusion)}",
        span=6,
        height=250,
        data=classes.accuracy_table(confusion),
    )
    matrices = [
        Panel(
            f"Confusion of {arm}",
            classes.confusion_matrix(confusion, arm),
            "Percent of each true class, over all seeds.",
            height=320,
            data=counts,
        )
        for arm, counts in confusion.counts.groupby("arm", sort=False)
    ]
    finding = confusion.finding(run.config.candidate, run.config.baseline)
    return Section("Classes", finding, (accuracy, *matrices))
