"""The grammars that were learned: their numbers, and their tableaux."""

import pandas as pd

from tradita.language.display import draw
from tradita.language.language import Language
from tradita.language.tableau import Tableau
from tradita.plots.courses import value_name
from tradita.plots.style import picked
from tradita.reports.document import Tableaux
from tradita.scenarios.analysis.export import saved_language
from tradita.scenarios.analysis.learners import Learners
from tradita.wording import Listing, cell_name, counted

_MOST_COLUMNS, _MOST_GRAMMARS, _MOST_TABLEAUX, _MOST_CANDIDATES = 6, 3, 6, 6


def grammar_listings(learners: Learners) -> list[Listing]:
    grammars, left_out = picked(learners.grammars, _MOST_COLUMNS, "grammars")
    if not grammars:
        return []
    what = value_name(learners.theories).lower()
    if len(grammars) == 1 and len(ranks := grammars[0].ranks) > 1:
        columns = {
            f"mean {what}": ranks.mean(),
            "10%": ranks.quantile(0.1),
            "90%": ranks.quantile(0.9),
        }
        caption = f"Over the last {counted(len(ranks), 'learner')}, from the top."
    else:
        columns = {
            cell_name(learners.who, learners.who_is(grammar)) or what: grammar.ranks.mean()
            for grammar in grammars
        }
        caption = f"The last learners' mean {what} of each constraint."
    table = pd.concat(columns, axis=1, sort=False)
    table = table.sort_values(table.columns[0], ascending=False, kind="stable").round(2)
    table = table.map(lambda rank: f"{rank:z,.2f}", na_action="ignore")
    caption += f" {learners.first_replicate_note}{left_out.replace('drawn', 'listed')}"
    table.insert(0, "constraint", table.index, allow_duplicates=True)
    return [Listing(table, "The learned grammar", caption.strip())]


def _telling(language: Language, inputs: list[str], most: int) -> list[Tableau]:
    """Choose among these inputs: those whose forms vary first, and then the most frequent."""
    tableaux = [language.tableaux[language.input_names[word]] for word in inputs]
    tableaux.sort(key=lambda it: (sum(map(bool, it.observed.values())) < 2, -it.frequency))
    return tableaux[:most]


def tableaux(learners: Learners) -> list[Tableaux]:
    known = [grammar for grammar in learners.grammars if grammar.theory]
    grammars, left_out = picked(known, _MOST_GRAMMARS, "grammars")
    drawn, inputs, languages = {}, 0, {}
    for grammar in grammars:
        key = repr(learners.design.cells[grammar.cell].get(("language", "")))
        if key not in languages:
            languages[key] = saved_language(learners, grammar.cell)
        if not (language := languages[key]) or not (
            words := learners.inputs_of(grammar, language.inputs)
        ):
            continue
        ranks = grammar.typical[list(language.constraints)].tolist()
        inputs = max(inputs, len(words))
        drawn[cell_name(learners.who, learners.who_is(grammar))] = [
            draw(
                it,
                language.constraints,
                ranks,
                grammar.theory,
                grammar.q,
                _MOST_CANDIDATES,
                only_violated=True,
            )
            for it in _telling(language, words, _MOST_TABLEAUX // len(grammars))
        ]
    if not drawn:
        return []
    each = max(map(len, drawn.values()))
    caption = (
        "Under the grammar of the last learner who is nearest the mean, without noise. ☞ marks the "
        "winner, and in OT ! marks a fatal violation. Constraints that no candidate here violates "
        f"are left out. {learners.first_replicate_note}{left_out}"
        + f"{each} of {inputs:,} inputs are drawn: frequent ones, and first those that vary. "
        * (each < inputs)
    )
    return [Tableaux(drawn, "Tableaux", caption.strip())]
