"""The report's one file, with its style, its data and the code that draws it all inside."""

from collections.abc import Callable
from importlib.metadata import version

import numpy as np
from jinja2 import Environment, FileSystemLoader, StrictUndefined

from vardass_engine import cache
from vardass_engine.charts.colours import ARMS
from vardass_engine.errors import InputError
from vardass_engine.paths import ASSETS
from vardass_engine.report.caveats import caveats
from vardass_engine.report.command import command, conditions
from vardass_engine.report.sections import sections
from vardass_engine.runs.data import builtin, builtin_name
from vardass_engine.runs.folder import Run
from vardass_engine.runs.recorded import RecordedRun
from vardass_engine.runs.summary import arm_table, settings_in_words
from vardass_engine.storage import fingerprint

_EXPORT = "window.vegaEmbed = vegaEmbed;"


def render_report(
    run: Run, progress: Callable[[str, float], None] = lambda text, share: None
) -> bytes:
    """HTML that holds class names and a 2-D map, but no feature values, row ids or paths."""
    status, verdict, demo = run.status(), run.verdict, builtin_name(run)
    if status.is_live:
        raise InputError("This run is still under way. Write its report once it has ended.")
    progress("Drawing the charts", 0.2)
    parts = sections(run)
    progress("Writing the page", 0.8)
    templates = Environment(
        loader=FileSystemLoader(ASSETS),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    page = templates.get_template("report.html").render(
        run=run,
        status=status,
        verdict=verdict,
        recorded=isinstance(run, RecordedRun),
        tiles=_tiles(run),
        arms=arm_table(run).to_dict("records") if verdict else [],
        colours=ARMS,
        sections=parts,
        charts=[panel.to_json() for section in parts for panel in section.panels],
        caveats=caveats(run),
        settings=settings_in_words(run),
        command=command(run),
        conditions=conditions(run),
        credits=builtin(demo).notes if demo else (),
        release=version("vardass"),
        vega=_vega(),
    )
    progress("Writing the page", 1)
    return page.encode()


def _tiles(run: Run) -> list[tuple[str, str]]:
    """The few numbers to remember, each with what it is."""
    if (verdict := run.verdict) is None:
        return []
    tiles, sampler, baseline = [], verdict.sampler, verdict.baseline
    if verdict.difference:
        means = arm_table(run).set_index("arm")["mean"]
        words = f"target accuracy with {sampler}, against {means[baseline]:.1%} with {baseline}"
        tiles.append((f"{means[sampler]:.1%}", words))
    if verdict.variance_ratio is not None:
        tiles.append((f"{verdict.variance_ratio:.0%}", "of uniform's estimator variance"))
    return [*tiles, (f"{verdict.time_ratio:.1f}×", f"the training time of {baseline}")]


def _vega() -> str:
    """Vega, Vega-Lite and Vega-Embed as one script. Bundling takes seconds, so it is kept."""

    def bundle() -> np.ndarray:
        from vl_convert import javascript_bundle

        return np.frombuffer(javascript_bundle(_EXPORT).encode(), np.uint8)

    key = fingerprint(version("vl-convert-python"), _EXPORT)
    return cache.array("report", key, bundle).tobytes().decode()
