"""Keys of a group that its other settings leave with no effect."""

from tradita.agents.groups import RANK_KEYS, ResolvedGroup
from tradita.agents.settings import ANNEALING_KEYS, GRAMMAR_KEYS

_STEPPING = (
    "plasticity",
    "constraint_plasticity",
    "plasticity_noise",
    "leak",
    "rank_floor",
    "chews",
)
_LEARNING = ("rule", "hears", "mishearing", *_STEPPING)


def why_idle_in(group: ResolvedGroup, key: str, has_grammar: bool) -> str | None:
    """Say why a group's other settings leave one of them with no effect, if they do."""
    settings, (key, _, part) = group.settings, key.partition(".")
    if key in (*GRAMMAR_KEYS, *RANK_KEYS) and not has_grammar:
        return "a teacher who speaks from the corpus has no grammar"
    if key == "q" and not group.traits["by_powers"]:
        return f"only q-hg has a q, and the theory is {settings.theory}"
    if key == "ties" and settings.noise:
        return "under noise, constraints never tie"
    if key == "ties" and not group.traits["ordinal"]:
        return (
            f"under weights, equal constraints need no order, and the theory is {settings.theory}"
        )
    if key in ANNEALING_KEYS and not group.anneals:
        return "the group's production is not annealing"
    if (key, part) == ("annealing", "base") and settings.theory == "ot":
        return "only a theory with weights has a base, and the theory is ot"
    if key in _LEARNING and not settings.learns:
        return "the group does not learn; see `learns`"
    if key in _STEPPING and settings.rule == "likelihood":
        return "the rule 'likelihood' takes no steps"
    if key == "passes_on_frequencies" and not settings.learns:
        return "the group hears nothing, because it does not learn"
    return None
