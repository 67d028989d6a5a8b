"""A paragraph of methods, for a paper."""

import tomllib
from collections.abc import Iterator
from typing import Any

from tradita.environment.measures.catalogue import TIMES
from tradita.language.support.sections import flatten
from tradita.language.theories import THEORIES
from tradita.reports.settings import acting_keys, value_text
from tradita.reports.simulated import (
    MOST_GROUPS,
    community_of,
    either,
    events_told,
    hands_down,
    network_of,
    speech_of,
    study_size,
    subject,
    timing,
)
from tradita.scenarios.analysis.design import ROLES, RUN, TABLEAUX, Design, Part
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.statistics import RESAMPLES
from tradita.scenarios.analysis.variance import splits_variance
from tradita.scenarios.storage.folder import SCENARIO
from tradita.wording import listed, shown

_CRITERIA = {
    "bound": "an upper 95% bound on the JSD from the teachers fell below",
    "poster": "a sampled JSD from the teachers was no greater than",
}
_SUCCESSION = (
    "A child who became a teacher kept its own grammar, and took over the way of speaking of the "
    "teacher before, unless that was the corpus."
)
_RANK_KEYS = {"markedness_rank": "markedness", "faithfulness_rank": "faithfulness"}
_TOLD = (  # the keys of a group that have a sentence of their own
    *("count", "theory", "noise", "ranks", "default_rank", *_RANK_KEYS, "production"),
    *("learns", "rule", "plasticity"),
)
_MOST_RANKS = _MOST_CHANGES = 8


def _rank(value: Any) -> str:
    return f"between {value[0]:g} and {value[1]:g}" if isinstance(value, list) else f"{value:g}"


def _ranks(value: Any) -> str:
    if isinstance(value, str):
        return {"random": "drawn at random", "fitted": "fitted to the corpus"}[value]
    if len(value) > _MOST_RANKS:
        return f"given for {len(value)} constraints"
    return ", ".join(f"{shown(name)} {_rank(rank)}" for name, rank in value.items())


def _first_ranks(design: Design, part: Part) -> str:
    if saved := either(design, part, "population"):
        return f"those saved in {saved}"
    told = [either(design, part, "ranks", _ranks)] + [
        f"{kind} {ranks}"
        for key, kind in _RANK_KEYS.items()
        if (ranks := either(design, part, key, _rank))
    ]
    told = list(filter(None, told))
    given, sizes = design.values(part, "ranks"), design.values(TABLEAUX, "constraints")
    whole = given and all(isinstance(it, str) or [len(it)] == sizes for it in given)
    if not whole:
        rest = either(design, part, "default_rank", _rank) or "as in the language"
        told.append(f"{'the others' if told else 'all'} {rest}")
    return ", ".join(told)


def _further(design: Design, part: Part, keys: list[str]) -> str:
    told = [
        f"{key.removeprefix('annealing.')} {either(design, part, key)}"
        + " where it applies" * any(key not in cell.get(part, ()) for cell in design.cells.values())
        for key in keys
    ]
    return f" ({'; '.join(told)})" * bool(told)


def _group(design: Design, part: Part) -> Iterator[str]:
    who, acted = subject(design, part), acting_keys(design, part)
    if theory := either(design, part, "theory", lambda name: THEORIES[name].title):
        noise = either(design, part, "noise")
        noise = (
            "no evaluation noise" if noise == "0" else f"evaluation noise {noise or 'that varied'}"
        )
        founders = "the typology's" if design.parts("typology") and part[0] == "teachers" else ""
        first = founders or _first_ranks(design, part)
        yield f"{who} had grammars in {theory}, with {noise} (first values: {first})."
        who = "They"
    schedule = _further(design, part, [key for key in acted if key.startswith("annealing.")])
    doings = [f"spoke {speech_of(design, part)}{schedule}"] * bool(speech_of(design, part))
    if rule := either(design, part, "rule"):
        ever = (
            "where they learned at all, did so"
            if False in design.values(part, "learns")
            else "learned"
        )
        steps = either(
            design, part, "plasticity",
            lambda p: f"{listed(p)} in equal stages" if isinstance(p, list) else value_text(p),
        )  # fmt: skip
        doings.append(
            f"{ever} by the update rule {rule}" + f", with plasticity {steps}" * bool(steps)
        )
    others = [k for k in acted if k not in (*_TOLD, "slip", "population") and "." not in k]
    if doings:
        yield f"{who} {', and '.join(doings)}."
    if others:
        yield f"Their other settings: {_further(design, part, others)[2:-1]}."


def _changes(learners: Learners) -> Iterator[str]:
    """Spell out what the events and the conditions set."""
    settings = tomllib.loads(learners.results.files[SCENARIO].decode())  # with no defaults
    for kind in "event", "condition":
        own = settings.get(f"{kind}s", [])
        for k, keys in enumerate(own[:_MOST_CHANGES], 1):
            said = ("name", "generation", "round") if kind == "event" else ("name",)
            told = {key: value for key, value in flatten(keys).items() if key not in said}
            name = f"The {kind} “{keys['name']}”" if "name" in keys else f"Event {k}"
            yield (
                f"{name} had {value_text(told)}."
                if told
                else f"{name} kept the scenario's settings."
            )
        if len(own) > _MOST_CHANGES:
            yield f"The scenario's file has the other {kind}s."


def _measuring(learners: Learners) -> Iterator[str]:
    design, old = learners.design, learners.results.manifest.format_version == 1
    if any(design.values("measure", "sample")):
        yield (
            "Distances are Jensen-Shannon divergences (JSD) in bits between distributions of "
            "forms, averaged over inputs by their frequencies. They come from samples of "
            f"{either(design, 'measure', 'sample')} utterances for each input"
            + (
                "."
                if old
                else " while learning goes on, and at the end are exact or corrected for sampling."
            )
        )
        tested = [cell.get(("convergence", ""), {}) for cell in design.cells.values()]
        limits = {
            name: listed(
                dict.fromkeys(
                    it.get("threshold", "the sampling floor")
                    for it in tested
                    if it.get("criterion", "poster") == name
                ),
                "or",
                6,
            )
            for name in _CRITERIA
        }
        criteria = ["poster"] if old else design.values("convergence", "criterion")
        how = listed((f"{_CRITERIA[name]} {limits[name]}" for name in criteria), "or")
        test = "convergence", ""
        more = [key for key in acting_keys(design, test) if key in ("patience", "keep_sample")]
        if how:
            yield f"A learner counted as converged when {how}{_further(design, test, more)}."


def _statistics(learners: Learners) -> Iterator[str]:
    results = learners.results
    if results.manifest.replicates < 2:
        return
    yield (
        "The run is the unit of analysis. Intervals of means are 95% percentile-bootstrap "
        f"intervals from {RESAMPLES:,} resamples, and bands over time are Student's."
    )
    if results.outcomes[list(TIMES)].notna().any(axis=None):
        yield (
            "Quantiles of times are Kaplan-Meier estimates, with Greenwood's intervals, in which a "
            "run that reached its limit is censored."
        )
    if splits_variance(results.outcomes):
        yield "Shares of variance are Sobol's indices, with bootstrap intervals."
    elif results.swept:
        seeds = len(learners.design.values(RUN, "seed"))
        unless = ", unless their cells have different seeds" * (seeds > 1)
        yield f"Runs of the same number are paired, and share their random numbers{unless}."
        yield tests_in_words(learners)


def tests_in_words(learners: Learners) -> str:
    """Say how two cells are compared."""
    results = learners.results
    if results.manifest.format_version == 1:
        test = (
            f"Cells were compared by the {listed(results.comparisons['test'].unique(), 'or')} test"
        )
    elif results.outcome in TIMES and not results.report.contrasts:
        test = (
            "Cells were compared by two-sided sign tests, which leave out the pairs that tie and "
            "those whose order the limit hides"
        )
    else:
        test = (
            "Cells were compared by two-sided paired t-tests, with Student's 95% intervals. A "
            "difference of 0 counts like any other; where all pairs differ alike, a sign test is "
            "used, and p is 1 if none differs"
        )
    return f"{test}. Holm's correction is applied over all the tests of a measure."


def methods(learners: Learners) -> str:
    design, software = learners.design, learners.results.manifest.software
    groups, network = design.parts(*ROLES), ("network", "")
    more = f"The other {len(groups) - MOST_GROUPS} groups are in the table of settings."
    shape = [key for key in acting_keys(design, network) if key not in ("kind", "file", "graph")]
    shape *= design.values(network, "kind") != ["everyone"]
    language = "language", ""
    added = [k for k in acting_keys(design, language) if k not in ("builtin", "file", "python")]
    return " ".join(
        [
            f"The simulations were made with Tradita {software.get('tradita', '')}, "
            f"with the seed {either(design, RUN, 'seed', str)}.",
            community_of(design),
            *[f"The language's settings: {_further(design, language, added)[2:-1]}."] * bool(added),
            *(sentence for part in groups[:MOST_GROUPS] for sentence in _group(design, part)),
            *[more] * (len(groups) > MOST_GROUPS),
            *[f"{network_of(design)}{_further(design, network, shape)}."]
            * bool(network_of(design)),
            *timing(learners),
            *[_SUCCESSION] * hands_down(design),
            *events_told(learners),
            study_size(learners),
            *_changes(learners),
            *_measuring(learners),
            *_statistics(learners),
        ]
    )
