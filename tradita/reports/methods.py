"""What was simulated, in words: in brief, and as a paragraph of methods for a paper."""

import tomllib
from collections.abc import Callable, Iterator
from typing import Any

from tradita.environment.measures.catalogue import START, TIMES
from tradita.language.support.sections import flatten
from tradita.reports.settings import acting_keys, value_text
from tradita.scenarios.analysis.design import ROLES, RUN, TABLEAUX, Design, Part
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.statistics import RESAMPLES, by_cell
from tradita.scenarios.analysis.variance import splits_variance
from tradita.scenarios.storage.folder import SCENARIO
from tradita.wording import counted, listed, shown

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
_MOST_GROUPS, _MOST_RANKS, _MOST_CHANGES = 6, 8, 8


def _either(
    design: Design, part: Part | str, key: str, words: Callable[[Any], str] = value_text
) -> str:
    """Write a setting; or its alternatives, if the cells differ in it."""
    return listed(map(words, design.values(part, key)), "or", 6)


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
    members = [_members(design, part) for part in design.parts(*ROLES)]
    tableaux = f", with the tableaux of {_language(design)}" * bool(_language(design))
    one = ", of which each run used one input" * (
        design.values("language", "random_input") == [True]
    )
    events = [event for own in design.values(RUN, "events") for event in own]
    in_turn = " Not all were there throughout." * any(
        e.get("arrive") or e.get("leave") for e in events
    )
    return f"A run had {listed(members, most=2 * _MOST_GROUPS)}{tableaux}{one}.{in_turn}"


def _network(design: Design) -> str:
    kinds = design.values("network", "kind")
    graphs = [*design.values("network", "file"), *design.values("network", "graph")]
    if len(kinds) == 1 and not graphs:
        return _NETWORKS.get(kinds[0], f"The agents lived on a {kinds[0]} graph")
    return f"The agents lived on the graph {listed([*kinds, *graphs], 'or', 6)}" * bool(
        kinds or graphs
    )


def _time(learners: Learners) -> Iterator[str]:
    design, lasts = learners.design, learners.results.outcomes["last_round"]
    rounds, heard = _either(design, RUN, "rounds"), _either(design, RUN, "utterances")
    if rounds:
        early = ", or until all had converged" * (True in design.values("convergence", "stop"))
        if most := _either(design, "convergence", "max_updates"):
            early += f", or until the learner had made {most} updates"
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
    planned = [min(design.values(RUN, key), default=0) for key in ("generations", "rounds")]
    if learners.generations < planned[0] or lasts.min() < planned[1]:
        ends = listed(dict.fromkeys([f"{lasts.min():,}", f"{lasts.max():,}"]), "to")
        which = f" of generation {learners.generations}" * (planned[0] > 1)
        yield f"The results end at round {ends}{which}."


def _events(learners: Learners) -> Iterator[str]:
    if learners.results.has("events"):
        events = learners.results.events[["event", "generation", "round"]].drop_duplicates()
        when = "generation {1}, round {2}" if learners.generations > 1 else "round {2}"
        joint = "or" if any(key.startswith("events") for key in learners.swept) else "and"
        told = (
            f"“{name}” in {listed((when.format(*row) for row in rows.to_numpy()), joint, 4)}"
            for (name,), rows in by_cell(events, ["event"])
        )
        some = ", in some or all of the cells" * bool(learners.swept)
        yield f"Events changed the run{some}: {listed(told, most=6)}."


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


def _hands_down(design: Design) -> bool:
    return design.values(RUN, "generations") not in ([], [1]) or bool(design.parts("ages"))


def _who(design: Design, part: Part) -> str:
    role, name = part
    first = "first " * (role == "teachers" and _hands_down(design))
    return f"The {first}{role}" + f" of “{shown(name)}”" * (role != name)


def simulated(learners: Learners) -> str:
    design = learners.design
    speech = []
    for role in ROLES:
        ways = {part: way for part in design.parts(role) if (way := _speech(design, part))}
        if len(set(ways.values())) == 1:
            ways = {(role, role): next(iter(ways.values()))}
        speech += [f"{_who(design, part)} spoke {way}." for part, way in ways.items()][
            :_MOST_GROUPS
        ]
    erring = " Annealing is a quick search for the best form, and so makes speech errors." * (
        "annealing" in design.of_groups("production")
    )
    network = [f"{_network(design)}."] * bool(_network(design))
    sentences = _community(design), *network, *_time(learners), " ".join(speech) + erring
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
    given, sizes = design.values(part, "ranks"), design.values(TABLEAUX, "constraints")
    whole = given and all(isinstance(it, str) or [len(it)] == sizes for it in given)
    if not whole:
        rest = _either(design, part, "default_rank", _rank) or "as in the language"
        told.append(f"{'the others' if told else 'all'} {rest}")
    return ", ".join(told)


def _further(design: Design, part: Part, keys: list[str]) -> str:
    told = [
        f"{key.removeprefix('annealing.')} {_either(design, part, key)}"
        + " where it applies" * any(key not in cell.get(part, ()) for cell in design.cells.values())
        for key in keys
    ]
    return f" ({'; '.join(told)})" * bool(told)


def _group(design: Design, part: Part) -> Iterator[str]:
    who, acted = _who(design, part), acting_keys(design, part)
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
    if rule := _either(design, part, "rule"):
        ever = (
            "where they learned at all, did so"
            if False in design.values(part, "learns")
            else "learned"
        )
        steps = _either(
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
    shape = [key for key in acting_keys(design, network) if key not in ("kind", "file", "graph")]
    shape *= design.values(network, "kind") != ["everyone"]
    language = "language", ""
    added = [k for k in acting_keys(design, language) if k not in ("builtin", "file", "python")]
    return " ".join(
        [
            f"The simulations were made with Tradita {software.get('tradita', '')}, "
            f"with the seed {_either(design, RUN, 'seed', str)}.",
            _community(design),
            *[f"The language's settings: {_further(design, language, added)[2:-1]}."] * bool(added),
            *(sentence for part in groups[:_MOST_GROUPS] for sentence in _group(design, part)),
            *[more] * (len(groups) > _MOST_GROUPS),
            *[f"{_network(design)}{_further(design, network, shape)}."] * bool(_network(design)),
            *_time(learners),
            *[_SUCCESSION] * _hands_down(design),
            *_events(learners),
            _study(learners),
            *_changes(learners),
            *_measuring(learners),
            *_statistics(learners),
        ]
    )
