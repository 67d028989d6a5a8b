"""What was simulated, in words: in brief, and as a paragraph of methods for a paper."""

from collections.abc import Callable, Iterator
from typing import Any

import pandas as pd

from tradita.environment.measures.catalogue import MEANINGS, OUTCOMES, START, TIMES
from tradita.scenarios.analysis.design import ROLES, RUN, TABLEAUX, Design, Part
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.statistics import RESAMPLES
from tradita.scenarios.analysis.variance import splits_variance
from tradita.wording import Listing, cell_name, counted, listed, shown

_THEORIES = {
    "ot": "Optimality Theory",
    "q-hg": "Harmonic Grammar with powers of q as weights",
    "hg": "Harmonic Grammar",
    "linear-ot": "Linear OT",
    "positive-hg": "positive Harmonic Grammar",
    "exponential-hg": "exponential Harmonic Grammar",
    "maxent": "MaxEnt",
    "exponential-maxent": "exponential MaxEnt",
}
_SPEECH = {
    "grammatical": "grammatically",
    "annealing": "by simulated annealing",
    "corpus": "with the frequencies of the corpus",
    "matched-slips": "with random slips at the rate of annealing's errors",
}
_NETWORKS = {
    "everyone": "Every learner heard every teacher",
    "complete": "Every agent was joined to every other",
    "families": "The agents lived in families",
    "communities": "The agents lived in communities",
}
# With these values a setting does nothing.
_NEUTRAL: dict[str, Any] = {
    **dict.fromkeys(("slip", "mishearing", "leak", "plasticity_noise"), 0),
    **dict.fromkeys(("prestige", "chews", "max_error_rate", "patience", "generations"), 1),
    **dict.fromkeys(("random_input", "passes_on_frequencies", "keep_sample", "stop"), False),
    **dict.fromkeys(("exact", "learns"), False),
    "present": True,
    "hears": "pair",
    "place": "random",
    "errors": ["fast-speech", "irregular"],
}
_RANK_KEYS = {"markedness_rank": "markedness", "faithfulness_rank": "faithfulness"}
_TOLD = (  # the keys of a group that have a sentence of their own
    *("count", "theory", "noise", "ranks", "default_rank", *_RANK_KEYS, "production"),
    *("learns", "rule", "plasticity"),
)
_MOST_GROUPS, _MOST_RANKS = 6, 8


def _text(value: Any) -> str:
    if isinstance(value, bool):
        return str(value).lower()
    if isinstance(value, dict):
        return ", ".join(f"{shown(key)} {_text(inner)}" for key, inner in value.items())
    if isinstance(value, list):
        return f"[{', '.join(map(_text, value))}]"
    return f"{value:,}" if isinstance(value, int) else shown(value)


def _either(design: Design, part: Part | str, key: str, words: Callable[[Any], str] = _text) -> str:
    """Write a setting; or its alternatives, if the cells differ in it."""
    return listed(map(words, design.values(part, key)), "or", 6)


def _acted(design: Design, part: Part) -> list[str]:
    return [
        key
        for key in design.keys(part)
        if design.values(part, key) != [_NEUTRAL.get(key)]
        and (part[0], key, design.values(part, key)) != ("measure", "utterances", [False])
    ]


def _members(design: Design, part: Part) -> str:
    (role, name), count = part, _either(design, part, "count")
    noun = {"teachers": "teacher", "children": "child"}[role] if count == "1" else role
    return f"{count} {noun}".strip() + f" (“{shown(name)}”)" * (name != role)


def _language(design: Design) -> str:
    keys = "builtin", "file", "python"
    names = [name for key in keys for name in design.values("language", key)]
    sizes = [
        f"{size} {key[:-1] if size == '1' else key}"
        for key in ("inputs", "candidates", "constraints")
        if (size := _either(design, TABLEAUX, key))
    ]
    return listed(names, "or", 6) + f" ({', '.join(sizes)})" * bool(sizes)


def _speech(design: Design, part: Part) -> str:
    slips = f", and slipped with a probability of {_either(design, part, 'slip')}"
    return _either(
        design, part, "production", lambda name: _SPEECH.get(name, f"by the function {name}")
    ) + slips * any(design.values(part, "slip"))


def _community(design: Design) -> str:
    teachers, children = (listed(_members(design, p) for p in design.parts(r)) for r in ROLES)
    tableaux = f", with the tableaux of {_language(design)}" * bool(_language(design))
    one = ", of which each run used one input" * (
        design.values("language", "random_input") == [True]
    )
    return f"A run had {listed(filter(None, [teachers, children]), most=99)}{tableaux}{one}."


def _network(design: Design) -> str:
    kinds = design.values("network", "kind")
    graphs = [*design.values("network", "file"), *design.values("network", "graph")]
    if len(kinds) == 1 and not graphs:
        return _NETWORKS.get(kinds[0], f"The agents lived on a {kinds[0]} graph")
    return f"The agents lived on the graph {listed([*kinds, *graphs], 'or', 6)}" * bool(
        kinds or graphs
    )


def _time(design: Design) -> Iterator[str]:
    rounds, heard = _either(design, RUN, "rounds"), _either(design, RUN, "utterances")
    if rounds:
        early = ", or until all had converged" * (True in design.values("convergence", "stop"))
        what = f"{rounds} round{'s' * (rounds != '1')}"
        yield (
            f"Each learner heard {heard} utterance{'s' * (heard != '1')} a round for {what}{early}."
            if heard
            else f"A run lasted {what}."
        )
    if ages := design.keys(("ages", "")):
        childhood, lifespan = (_either(design, "ages", key) for key in ("childhood", "lifespan"))
        yield (
            f"Ages overlapped: a child became a teacher after {childhood} rounds, and was replaced "
            f"by a newborn after {lifespan}."
        )
    if design.values(RUN, "generations") not in ([], [1]):
        then = "" if ages else ", each of which taught the next"
        yield f"This went on for {_either(design, RUN, 'generations')} generations{then}."


def _events(learners: Learners) -> Iterator[str]:
    if learners.results.has("events"):
        events = learners.results.events[["event", "generation", "round"]].drop_duplicates()
        told = (
            f"“{name}” in "
            + f"generation {generation}, " * (learners.generations > 1)
            + f"round {at}"
            for name, generation, at in events.itertuples(index=False)
        )
        yield f"Events changed the run: {listed(told, most=6)}."


def _study(learners: Learners) -> str:
    results = learners.results
    runs = counted(len(results.outcomes) // len(learners.cells), "run")
    if not results.swept:
        return f"The study has {runs}."
    keys = (
        f"{'the founders’ language' if key == START else key} "
        f"({'; '.join(map(shown, levels)) if len(levels) <= 8 else f'{len(levels)} values'})"
        for key in results.swept
        for levels in [results.outcomes[key].unique().tolist()]
    )
    return f"The study has {runs} in each of {len(learners.cells):,} cells, by {listed(keys)}."


def simulated(learners: Learners) -> str:
    design = learners.design
    speech = [
        f"The {role} spoke {listed(ways, 'or')}."
        for role in ROLES
        if (ways := dict.fromkeys(filter(None, (_speech(design, p) for p in design.parts(role)))))
    ]
    erring = " Annealing is a quick search for the best form, and so makes speech errors." * (
        "annealing" in design.of_groups("production")
    )
    network = [f"{_network(design)}."] * bool(_network(design))
    sentences = _community(design), *network, *_time(design), " ".join(speech) + erring
    return " ".join([*sentences, *_events(learners), _study(learners)])


def _rank(value: Any) -> str:
    return f"between {value[0]:g} and {value[1]:g}" if isinstance(value, list) else f"{value:g}"


def _ranks(value: Any) -> str:
    if isinstance(value, str):
        return {"random": "drawn at random", "fitted": "fitted to the corpus"}[value]
    if len(value) > _MOST_RANKS:
        return f"given for {len(value)} constraints"
    return ", ".join(f"{shown(name)} {_rank(rank)}" for name, rank in value.items())


def _first_ranks(design: Design, part: Part) -> str:
    if saved := _either(design, part, "population"):
        return f"those saved in {saved}"
    told = [_either(design, part, "ranks", _ranks)] + [
        f"{kind} {ranks}"
        for key, kind in _RANK_KEYS.items()
        if (ranks := _either(design, part, key, _rank))
    ]
    told = list(filter(None, told))
    if rest := _either(design, part, "default_rank", _rank):
        told.append(f"{'the others' if told else 'all'} {rest}")
    elif not set(map(str, design.values(part, "ranks"))) & {"random", "fitted"}:
        told.append("the others as in the language" if told else "as in the language")
    return ", ".join(told)


def _further(design: Design, part: Part, keys: list[str]) -> str:
    told = [f"{key.removeprefix('annealing.')} {_either(design, part, key)}" for key in keys]
    return f" ({'; '.join(told)})" * bool(told)


def _group(design: Design, part: Part) -> Iterator[str]:
    who, acted = (
        f"The {part[0]}" + f" of “{shown(part[1])}”" * (part[0] != part[1]),
        _acted(design, part),
    )
    if theory := _either(design, part, "theory", _THEORIES.__getitem__):
        noise = _either(design, part, "noise")
        noise = (
            "no evaluation noise" if noise == "0" else f"evaluation noise {noise or 'that varied'}"
        )
        founders = "the typology's" if design.parts("typology") and part[0] == "teachers" else ""
        first = founders or _first_ranks(design, part)
        yield f"{who} had grammars in {theory}, with {noise} (first values: {first})."
        who = "They"
    schedule = _further(design, part, [key for key in acted if key.startswith("annealing.")])
    doings = [f"spoke {_speech(design, part)}{schedule}"] * bool(_speech(design, part))
    if True in design.values(part, "learns") and (rule := _either(design, part, "rule")):
        steps = _either(
            design, part, "plasticity",
            lambda p: f"{listed(p)} in equal stages" if isinstance(p, list) else _text(p),
        )  # fmt: skip
        doings.append(
            f"learned by the update rule {rule}" + f", with plasticity {steps}" * bool(steps)
        )
    others = [k for k in acted if k not in (*_TOLD, "slip", "population") and "." not in k]
    if doings:
        yield f"{who} {', and '.join(doings)}."
    if others:
        yield f"Their other settings: {_further(design, part, others)[2:-1]}."


def _measuring(learners: Learners) -> Iterator[str]:
    design, old = learners.design, learners.results.manifest.format_version == 1
    if any(design.values("measure", "sample")):
        yield (
            "Distances are Jensen-Shannon divergences (JSD) in bits between distributions of "
            "forms, averaged over inputs by their frequencies. They come from samples of "
            f"{_either(design, 'measure', 'sample')} utterances for each input"
            + (
                "."
                if old
                else " while learning goes on, and at the end are exact or corrected for sampling."
            )
        )
        limit = _either(design, "convergence", "threshold") or "the sampling floor"
        how = "an upper 95% bound on the JSD from the teachers fell below"
        if old or design.values("convergence", "criterion") == ["poster"]:
            how = "a sampled JSD from the teachers was no greater than"
        yield f"A learner counted as converged when {how} {limit}."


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
        yield "Runs of the same number share their random numbers, and so are paired."
        yield tests(learners)


def tests(learners: Learners) -> str:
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
    more = f"The other {len(groups) - _MOST_GROUPS} groups are in the table of settings."
    shape = [key for key in _acted(design, network) if key not in ("kind", "file", "graph")]
    return " ".join(
        [
            f"The simulations were made with Tradita {software.get('tradita', '')}, "
            f"with the seed {_either(design, RUN, 'seed', str)}.",
            _community(design),
            *(sentence for part in groups[:_MOST_GROUPS] for sentence in _group(design, part)),
            *[more] * (len(groups) > _MOST_GROUPS),
            *[f"{_network(design)}{_further(design, network, shape)}."] * bool(_network(design)),
            *_time(design),
            *_events(learners),
            _study(learners),
            *_measuring(learners),
            *_statistics(learners),
        ]
    )


def meaning(measure: str) -> str:
    """Say what a column of `outcomes` is."""
    name, within, group = measure.partition(" in ")
    if name.startswith("P(") and " | " in name:
        said = "The probability that a learner says this form for this input"
    else:
        said = MEANINGS.get(name, "A measure that the scenario defines").replace("`", "")
    question = "" if said.endswith("?") else "."
    return said + question + f" Only the group “{group}” counts." * bool(within)


def key_to_measures(learners: Learners) -> Listing:
    names = learners.results.summary["measure"].unique()
    table = pd.DataFrame(
        {"measure": names, "in figures": map(OUTCOMES.get, names), "is": map(meaning, names)}
    )
    return Listing(
        table,
        "Key to the measures",
        "A JSD is 0 bits for the same distribution of forms, and 1 if no form is shared. Speech is "
        "what an agent says, errors and all; a grammar is what the agent would say without errors. "
        "The founders are the first teachers.",
    )


def settings_listing(learners: Learners) -> Listing:
    design, swept, rows = learners.design, learners.swept, []
    for part in design.parts():
        section, group = part
        for key in _acted(design, part) if section != TABLEAUX else ():
            cells: dict[str, list[tuple]] = {}
            for cell, settings in design.cells.items():
                if key in settings.get(part, ()):
                    cells.setdefault(_text(settings[part][key]), []).append(cell)
            name = ".".join(
                filter(None, [section * (section != RUN), group * (group != section), key])
            )
            if len(cells) > 8:
                rows.append((name, listed(cells, most=20), "by cell"))
                continue
            rows += [(name, value, _where(swept, design, at)) for value, at in cells.items()]
    table = pd.DataFrame(rows, columns=["setting", "value", "where"]).replace({"where": {"": None}})
    caption = "Those that acted. The scenario's files have them all."
    if not learners.results.has("design"):
        caption = "Those that all cells share. This folder does not record which of them acted."
    return Listing(table.dropna(axis=1, how="all"), "Settings", caption)


def _where(swept: list[str], design: Design, cells: list[tuple]) -> str:
    """Name some cells by the one key that picks them out, if there is one."""
    if len(cells) == len(design.cells):
        return ""
    for k, key in enumerate(swept):
        levels = dict.fromkeys(cell[k] for cell in cells)
        if sum(cell[k] in levels for cell in design.cells) == len(cells):
            return "; ".join(cell_name([key], [level]) for level in levels)
    return f"{len(cells)} of the {len(design.cells)} cells"
