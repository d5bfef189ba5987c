"""Diagnose how noisy a loss is, and what each sampler would buy."""

from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from typing import Any

from vardass_engine.cli.features import add_feature_arguments, choose_features
from vardass_engine.cli.flags import add_settings, given
from vardass_engine.cli.output import add_json_argument, print_json, show_progress
from vardass_engine.sampling.notes import notes_on
from vardass_engine.variance.settings import SamplerChoice

_HEADINGS = {
    "curves": "Variance of the mean embedding, and the uniform batch size that it is worth",
    "estimates": "Minibatch values of the loss, around the full-data value of {full_value}",
    "gradients": "Minibatch gradients against the full-data gradient",
    "staleness": "Stratified variance as a share of uniform's, by steps since the rebuild",
}


def add_arguments(parser: ArgumentParser) -> None:
    add_feature_arguments(parser)
    add_settings(parser, SamplerChoice, "samplers")
    add_json_argument(parser)


def run(arguments: Namespace) -> None:
    samplers = SamplerChoice(**given(arguments, SamplerChoice)).samplers
    chosen = choose_features(arguments)

    from vardass_engine.exploring import diagnosis, precision
    from vardass_engine.exploring.staleness import staleness
    from vardass_engine.variance.advice import recommend
    from vardass_engine.variance.domains import Domains
    from vardass_engine.variance.estimates import BatchEstimates

    config, (source, target) = chosen.config, chosen.view.pair
    k, method, loss = config.batch_size, config.method, chosen.loss.build()
    domains = Domains.of(source, target, loss, method)
    curves = diagnosis.curves_around(
        domains, k, samplers, lambda text, share: show_progress(text, 0.7 * share)
    )
    facts: dict[str, Any] = {"loss": chosen.loss.label, "batch_size": k}
    facts |= {"exact_rows": domains.exact_rows, "sampled_rows": curves.sampled_rows}
    tables, gradients, full_value = {"curves": diagnosis.curve_table(curves)}, None, ""
    caveats = [precision.of_curves(curves, domains.exact_rows)]
    if target is not None:
        show_progress("Drawing batches", 0.7)
        estimates = BatchEstimates.measure(domains, k, samplers=samplers)
        tables["estimates"] = diagnosis.estimate_table(estimates)
        facts |= {"full_value": estimates.full_value}
        facts |= {"full_value_standard_error": estimates.full_value_error}
        full_value = precision.full_value(estimates)
    if target is not None and chosen.model:
        show_progress("Measuring gradients", 0.8)
        gradients = diagnosis.model_gradient_errors(
            chosen.model, chosen.dataset, k, domains.discrepancy, method, config.device, samplers
        )
        tables["gradients"] = diagnosis.gradient_table(gradients)
        facts["full_gradient_error"] = gradients.sampling_error
        caveats.append(precision.of_gradients(gradients))
    if chosen.training:
        tables["staleness"] = staleness(chosen.training.snapshots, k, loss, method)
    show_progress("", 1)
    advice = recommend(curves, k, gradients, trained=chosen.model is not None)

    if arguments.json:
        records = {name: table.to_dict("records") for name, table in tables.items()}
        said = {"headline": advice.headline, **asdict(advice)}
        print_json({**facts, "advice": said, **records})
        return
    print(f"{chosen.dataset.name}: {chosen.loss.label}, batches of {k}")
    for caveat in filter(None, caveats):
        print(caveat)
    if not curves.sampled_rows:
        del tables["curves"]["standard_error"]
    for name, table in tables.items():
        text = table.to_string(index=False, float_format="{:.4g}".format) if len(table) else "None."
        print("", _HEADINGS[name].format(full_value=full_value), text, sep="\n")
    if notes := notes_on(samplers):
        print("", *notes, sep="\n")
    print("", advice.headline, *advice.reasons, advice.caveat, sep="\n")
    if chosen.model is None and target is not None:
        print("Add --trained to measure briefly trained features, their gradients and staleness.")
