"""The factorial typology of a scenario's language, or of a file."""

from typing import Annotated

from pydantic import Field

from tradita.agents.typology.conflicts import Verdict, has_one_winner_each, judge_winners
from tradita.agents.typology.typology import Typology
from tradita.language.language import Language
from tradita.language.support.arguments import Seed, checked
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.sections import one_of
from tradita.scenarios.sources import LanguageSource, scenario_of_language


def _language(source: LanguageSource) -> Language:
    scenario = scenario_of_language(source)
    with at("language"):
        language = scenario.language.load()
        if not language.constraints:
            raise TraditaError("this file holds frequencies but no tableaux")
    return language


@checked
def typology(
    source: LanguageSource,
    theory: str = "ot",
    *,
    sample: Annotated[int, Field(ge=1, le=10**7)] | None = None,
    seed: Seed = 1,
) -> Typology:
    """List every language that some hierarchy, or some set of weights, gives.

    Parameters
    ----------
    source : Language, Scenario, a built-in name or a path
    theory : {"ot", "hg"}
    sample : int, optional
        For a typology that is too large: draw so many grammars, and list their languages.
    seed : int
        Fixes any sample.

    Returns
    -------
    Typology

    Examples
    --------
    >>> [round(120 * it.r_volume) for it in tradita.typology("dutch-syllables")]
    [30, 24, 10, 10, 10, 6, 6, 6, 6, 4, 4, 4]
    """
    return Typology(_language(source), one_of("theory", theory, ("ot", "hg")), sample, seed)


@checked
def check_winners(source: LanguageSource, theory: str = "ot") -> Verdict:
    """Say whether any hierarchy, or any set of weights, gives a file's own winners.

    Parameters
    ----------
    source : as for `typology`
        Each input needs one form with a count, or none.
    theory : {"ot", "hg"}

    Returns
    -------
    Verdict
        Whether they are `possible`. If not, `conflict` is a smallest set of rows that cannot all
        hold: each has an `input`, its `winner` and a `loser`.

    Examples
    --------
    >>> rows = "input,output,winner,A,B", "x,a,1,1,0", ",b,,0,1", "y,a,,1,0", ",b,1,0,1"
    >>> _ = Path("odd.csv").write_text("\\n".join(rows))
    >>> [row.input for row in tradita.check_winners("odd.csv").conflict]
    ['x', 'y']
    """
    if not has_one_winner_each(language := _language(source)):
        raise TraditaError("this needs one winner to an input. For variation, fit a grammar")
    return judge_winners(language, one_of("theory", theory, ("ot", "hg")))
