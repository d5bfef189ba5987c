"""What a reader should know before acting on a run. Each caveat is given only where it applies."""

from collections.abc import Iterator

from vardass_engine.data.domain import PIXELS
from vardass_engine.data.files.names import counted, listing
from vardass_engine.errors import InputError
from vardass_engine.models.architecture import MLP
from vardass_engine.runs.confusion import Confusion
from vardass_engine.runs.data import dataset_of
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import RecordedRun
from vardass_engine.sampling.notes import notes_on
from vardass_engine.training.config import SOURCE_ONLY, VERDICT_SEEDS
from vardass_engine.training.controls import CONTROLS
from vardass_engine.training.verdict import Verdict

FEW_ROWS = 100
NOTABLY_SLOWER = 1.2

Caveats = Iterator[tuple[str, str]]


def caveats(run: Run) -> dict[str, str]:
    """Heading → explanation, with those most particular to this run first."""
    of_verdict = _of_verdict(run, run.verdict) if run.verdict else ()
    return dict([*_of_run(run), *_of_data(run), *of_verdict, *_of_design(run)])


def _of_run(run: Run) -> Caveats:
    status, steps = run.status(), run.config.steps
    if isinstance(run, RecordedRun):
        yield "A recording", "This run ships with VaRDASS, and was timed on another computer."
    if status.state != "finished":
        yield (
            "Unfinished",
            f"It reached step {status.step:,} of {steps:,} ({status.state}), so its numbers are "
            "not a result.",
        )
    if run.start_file.exists():
        yield (
            "Continued from a model",
            "Every arm, source-only too, began from a model that may have seen the scored rows.",
        )
    if run.config.holdout == 0:
        yield (
            "Nothing held out",
            "The scored target rows were used in training, without their labels. Accuracy on new "
            "rows may be lower.",
        )


def _of_data(run: Run) -> Caveats:
    if dataset_of(run) is None:
        yield "Data not at hand", "The run's data is not stored here, so no map could be drawn."
    if backbone := _frozen_backbone(run):
        yield "Frozen backbone", f"Only a small network on {backbone} features was trained."
    try:
        confusion = Confusion.of(run)
    except InputError:
        return
    if unknown := confusion.unknown:
        share = confusion.rows[unknown].sum() / confusion.rows.sum()
        yield (
            "Classes that the source lacks",
            f"No model can predict {listing(unknown, 4)}. Those rows, {share:.0%} of the scored "
            "ones, count as errors in every arm.",
        )


def _of_verdict(run: Run, verdict: Verdict) -> Caveats:
    if verdict.diverged:
        yield (
            "Diverged",
            f"Some models of {listing([own.arm for own in verdict.diverged])} diverged. "
            "Such an arm has no accuracy, and its curves end there.",
        )
    if not verdict.test_rows:
        yield "No labels", "Accuracy is unknown. Less variance or discrepancy need not mean more."
    elif verdict.test_rows < FEW_ROWS:
        rows = counted(verdict.test_rows, "scored row")
        yield "Few test rows", f"With {rows}, each is worth {100 / verdict.test_rows:.1f} points."
    if verdict.seeds < VERDICT_SEEDS:
        yield "Few seeds", f"With {counted(verdict.seeds, 'seed')}, any gap may well be chance."
    if verdict.outcome == "inconclusive":
        yield "Inconclusive is not equal", "The interval holds both a gain and a loss."
    if (gain := verdict.over_source_only) and gain.outcome != "helps":
        found = "Not adapting did better" if gain.outcome == "hurts" else "Adapting may not help"
        yield found, f"Against source-only, {verdict.sampler} is {gain}."
    if verdict.others:
        yield (
            "Several comparisons",
            f"Each of the {len(verdict.leads)} intervals stands alone. Among that many, one may "
            "leave out zero by chance.",
        )
    if verdict.time_ratio > NOTABLY_SLOWER:
        yield (
            "Equal steps, not equal time",
            f"In the time that {verdict.sampler} took, {verdict.baseline} could have taken "
            f"{verdict.time_ratio:.1f}× as many steps.",
        )


def _of_design(run: Run) -> Caveats:
    config = run.config
    if config.lambda_ == 0:
        yield "No adaptation", "With λ = 0, the discrepancy played no part in training."
    elif config.baseline == SOURCE_ONLY:
        yield "No sampler to compare with", "Any gain over source-only is also that of adapting."
    else:
        yield (
            "One λ for every arm",
            f"All adapted with λ = {config.lambda_:g}. Each may do best at another, so a shared "
            "value can flatter one of them.",
        )
    if notes := notes_on(config.samplers):
        yield "Competing methods", " ".join(notes)
    if config.controls:
        yield "Controls", " ".join(f"{name}: {CONTROLS[name]}" for name in config.controls)
    yield (
        "One pair of domains",
        "The result is for this data, network and loss. Elsewhere a sampler may well lose.",
    )


def _frozen_backbone(run: Run) -> str | None:
    if run.config.network != MLP:
        return None
    if dataset := dataset_of(run):
        return dataset.frozen_backbone
    if not run.has_model():
        return None
    from vardass_engine.training.model_file import load_model

    embedding = load_model(run.model_file()).embedding
    return embedding.backbone if embedding and embedding.backbone != PIXELS else None
