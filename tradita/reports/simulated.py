"""What was simulated, in brief. The paragraph of methods uses these sentences too."""

from collections.abc import Callable, Iterator
from typing import Any

from tradita.environment.measures.catalogue import START
from tradita.reports.settings import value_text
from tradita.scenarios.analysis.design import ROLES, RUN, TABLEAUX, Design, Part
from tradita.scenarios.analysis.learners import Learners
from tradita.scenarios.analysis.statistics import by_cell
from tradita.wording import counted, listed, shown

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
MOST_GROUPS = 6


def either(
    design: Design, part: Part | str, key: str, words: Callable[[Any], str] = value_text
) -> str:
    """Write a setting; or its alternatives, if the cells differ in it."""
    return listed(map(words, design.values(part, key)), "or", 6)


def _members(design: Design, part: Part) -> str:
    (role, name), count = part, either(design, part, "count")
    noun = {"teachers": "teacher", "children": "child"}[role] if count == "1" else role
    return f"{count} {noun}".strip() + f" (“{shown(name)}”)" * (name != role)


def _language(design: Design) -> str:
    keys = "builtin", "file", "python"
    names = [name for key in keys for name in design.values("language", key)]
    sizes = [
        f"{size} {key[:-1] if size == '1' else key}"
        for key in ("inputs", "candidates", "constraints")
        if (size := either(design, TABLEAUX, key))
    ]
    return listed(names, "or", 6) + f" ({', '.join(sizes)})" * bool(sizes)


def speech_of(design: Design, part: Part) -> str:
    slips = f", and slipped with a probability of {either(design, part, 'slip')}"
    return either(
        design, part, "production", lambda name: _SPEECH.get(name, f"by the function {name}")
    ) + slips * any(design.values(part, "slip"))


def community_of(design: Design) -> str:
    members = [_members(design, part) for part in design.parts(*ROLES)]
    tableaux = f", with the tableaux of {_language(design)}" * bool(_language(design))
    one = ", of which each run used one input" * (
        design.values("language", "random_input") == [True]
    )
    events = [event for own in design.values(RUN, "events") for event in own]
    in_turn = " Not all were there throughout." * any(
        e.get("arrive") or e.get("leave") for e in events
    )
    return f"A run had {listed(members, most=2 * MOST_GROUPS)}{tableaux}{one}.{in_turn}"


def network_of(design: Design) -> str:
    kinds = design.values("network", "kind")
    graphs = [*design.values("network", "file"), *design.values("network", "graph")]
    if len(kinds) == 1 and not graphs:
        return _NETWORKS.get(kinds[0], f"The agents lived on a {kinds[0]} graph")
    return f"The agents lived on the graph {listed([*kinds, *graphs], 'or', 6)}" * bool(
        kinds or graphs
    )


def timing(learners: Learners) -> Iterator[str]:
    design, lasts = learners.design, learners.results.outcomes["last_round"]
    rounds, heard = either(design, RUN, "rounds"), either(design, RUN, "utterances")
    if rounds:
        early = ", or until all had converged" * (True in design.values("convergence", "stop"))
        if most := either(design, "convergence", "max_updates"):
            early += f", or until the learner had made {most} updates"
        what = f"{rounds} round{'s' * (rounds != '1')}"
        yield (
            f"Each learner heard {heard} utterance{'s' * (heard != '1')} a round for {what}{early}."
            if heard
            else f"A run lasted {what}."
        )
    if ages := design.keys(("ages", "")):
        childhood, lifespan = (either(design, "ages", key) for key in ("childhood", "lifespan"))
        yield (
            f"Ages overlapped: a child became a teacher after {childhood} rounds, and was replaced "
            f"by a newborn after {lifespan}."
        )
    if design.values(RUN, "generations") not in ([], [1]):
        then = "" if ages else ", each of which taught the next"
        yield f"This went on for {either(design, RUN, 'generations')} generations{then}."
    planned = [min(design.values(RUN, key), default=0) for key in ("generations", "rounds")]
    if learners.generations < planned[0] or lasts.min() < planned[1]:
        ends = listed(dict.fromkeys([f"{lasts.min():,}", f"{lasts.max():,}"]), "to")
        which = f" of generation {learners.generations}" * (planned[0] > 1)
        yield f"The results end at round {ends}{which}."


def events_told(learners: Learners) -> Iterator[str]:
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


def study_size(learners: Learners) -> str:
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


def hands_down(design: Design) -> bool:
    return design.values(RUN, "generations") not in ([], [1]) or bool(design.parts("ages"))


def subject(design: Design, part: Part) -> str:
    role, name = part
    first = "first " * (role == "teachers" and hands_down(design))
    return f"The {first}{role}" + f" of “{shown(name)}”" * (role != name)


def simulated(learners: Learners) -> str:
    design = learners.design
    speech = []
    for role in ROLES:
        ways = {part: way for part in design.parts(role) if (way := speech_of(design, part))}
        if len(set(ways.values())) == 1:
            ways = {(role, role): next(iter(ways.values()))}
        speech += [f"{subject(design, part)} spoke {way}." for part, way in ways.items()][
            :MOST_GROUPS
        ]
    erring = " Annealing is a quick search for the best form, and so makes speech errors." * (
        "annealing" in design.of_groups("production")
    )
    network = [f"{network_of(design)}."] * bool(network_of(design))
    sentences = community_of(design), *network, *timing(learners), " ".join(speech) + erring
    return " ".join([*sentences, *events_told(learners), study_size(learners)])
