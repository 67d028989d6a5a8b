"""What a run found, in sentences, for the terminal and the report alike."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from tradita.environment.measures.catalogue import OUTCOMES, START, TIMES
from tradita.reports.answers import LEVEL, answers_in_words
from tradita.reports.measures import meaning
from tradita.scenarios.analysis.courses import course
from tradita.scenarios.analysis.learners import LEAST_CHANGE, Learners, centres
from tradita.scenarios.analysis.results import Results
from tradita.scenarios.analysis.statistics import by_cell
from tradita.scenarios.analysis.transmission import differing_parts
from tradita.wording import (
    cell_name,
    counted,
    key_name,
    listed,
    number,
    per_cent,
    shown,
    variant_name,
    with_interval,
)

_MOST_CELLS = 8


def extent(results: Results) -> str:
    runs, replicates = len(results.outcomes), results.manifest.replicates
    cells = f"{counted(runs // replicates, 'cell')} × " * bool(results.swept)
    each = counted(replicates if results.swept else runs, "replicate")
    return f"{results.manifest.name}: {cells}{each}"


def findings(learners: Learners) -> list[str]:
    results = learners.results
    if START in results.swept:
        return _of_typology(results) + answers_in_words(results)
    if results.summary[results.summary["measure"] == results.outcome].empty:
        why = "measure.sample is 0" if 0 in learners.design.values("measure", "sample") else ""
        return [
            f"{results.outcome} has no value, as {why or 'no learner was left to measure'}. The "
            "ranks were recorded, and the report lists any learned grammar."
        ]
    if answers := answers_in_words(results):
        return [_the_outcome(results), *answers]
    lines = [*(_of_sweep(results) if results.swept else _of_one_cell(learners))]
    lines += _of_stand_ins(learners)
    from_rows = [*_of_variants(learners), *_of_languages(learners), *_of_fit(results)]
    if results.excerpt and (from_rows or not results.swept):
        from_rows.append(
            f"Any starting JSD, single learner's time or learned form is from {results.excerpt}."
        )
    return lines + from_rows


def _others(cells: int) -> list[str]:
    return [f"The figures and tables have the other {cells - _MOST_CELLS:,}."] * (
        cells > _MOST_CELLS
    )


def _of_stand_ins(learners: Learners) -> list[str]:
    childless = len(learners.cells) - len(by_cell(learners.rows("agents"), learners.swept))
    if learners.role != "child" or not childless:
        return []
    return [
        f"In {counted(childless, 'cell')} there are no children. There the outcome is that of "
        "any teachers who learn, and the figures of learners have nothing to show."
    ]


def _the_outcome(results: Results) -> str:
    name, label = shown(results.outcome), OUTCOMES.get(results.outcome)
    last = ", at the end of the last generation" * bool(results.agents["generation"].max() > 1)
    return f"The outcome is {name}{f', “{label}”' * bool(label)}{last}. {meaning(name)}"


def _value(row: pd.Series) -> str:
    if pd.isna(row["centre"]):
        return f"over {row['limit']:,.0f}"
    if pd.notna(row["limit"]):
        high = "beyond the limit" if pd.isna(row["high"]) else f"{row['high']:,.0f}"
        return f"{row['centre']:,.0f}" + f" ({row['low']:,.0f} to {high})" * bool(
            pd.notna(row["low"])
        )
    return with_interval(row["centre"], row["low"], row["high"])


def _of_one_cell(learners: Learners) -> Iterator[str]:
    results, several = learners.results, learners.generations > 1

    def mean_of(measure: str) -> str:
        return _value(centres(results, measure).iloc[0])

    mean = results.outcomes.mean(numeric_only=True)
    if pd.isna(mean["jsd"]):
        return
    if mean["teacher_error_rate"] > 0:
        rate, over = per_cent(mean["teacher_error_rate"]), ", over all the generations" * several
        yield f"The teachers erred in {rate} of their utterances{over}."
    agents = learners.rows("agents")
    everyone = agents[agents["generation"] == learners.generations]
    last = learners.who_learn(everyone)
    start = np.nan if learners.design.parts("ages") else last.loc[last["round"] == 0, "jsd"].mean()
    change = "is" if pd.isna(start) else f"went from about {start:.2f} to"
    who = "children's" if learners.role == "child" else "teachers'"
    who = "learners'" if len(last) < len(everyone) else who
    floor = f"; sampling alone gives {mean['jsd_floor']:.3f}" * bool(mean["jsd_floor"])
    when = f"In the last of {learners.generations} generations, the" if several else "The"
    yield f"{when} {who} mean JSD from the teachers {change} {mean_of('jsd')} bits{floor}."
    if "jsd_change" in mean and mean["teacher_error_rate"] + mean["error_rate"] > 0:
        yield f"Errors aside, grammar against grammar, it is {mean_of('jsd_grammar')} bits."
    ends = learners.at_ends(last)
    if len(learners.groups) > 1 and results.manifest.format_version > 1:
        by_group = learners.at_ends(everyone).groupby("group", sort=False)["jsd"].mean()
        told = (f"{jsd:.2f} for “{shown(group)}”" for group, jsd in by_group.items())
        yield f"By group, the sampled JSD ends at {listed(told, most=_MOST_CELLS)}."
    if results.outcomes["heard_to_converge"].notna().any() and not learners.design.parts("ages"):
        times = ends["converged_heard"].dropna()
        after = (
            f", after a mean of {times.mean():,.0f} utterances; the slowest took {times.max():,.0f}"
        )
        after *= bool(len(times))
        yield f"{len(times):,} of {counted(len(ends), 'learner')} converged{after}."
    if several:
        what, measure = (
            ("grammars are", "jsd_change")
            if "jsd_change" in mean
            else ("speech is", "jsd_founders")
        )
        yield f"The last generation's {what} {mean_of(measure)} bits from the founders'."
    if results.outcome not in ("jsd", "jsd_change"):
        centre = "median" if results.outcome in TIMES else "mean"
        yield f"{_the_outcome(results)} Its {centre} is {mean_of(results.outcome)}."
    if results.manifest.replicates > 1:
        yield "Brackets hold 95% intervals over the runs."


def _of_sweep(results: Results) -> Iterator[str]:
    table, swept = centres(results), results.swept
    centre = "median" if results.outcome in TIMES else "mean"
    its = f"Its {centre}, with a 95% interval," if results.manifest.replicates > 1 else "It"
    told = [
        f"{_value(row)} for {cell_name(swept, row[swept])}"
        for _, row in table.astype(object).iterrows()
    ]
    order = np.argsort(table["centre"].fillna(np.inf).to_numpy(), kind="stable")
    yield _the_outcome(results)
    if len(table) <= 4:
        yield f"{its} is {'; '.join(told)}."
    else:
        yield f"{its} ranges from {told[order[0]]} to {told[order[-1]]}."
    if results.manifest.replicates == 1:
        yield "With one run of each cell, chance cannot be told from an effect. Set replicates."
        return
    for (key,), rows in by_cell(results.comparisons.dropna(subset="p"), ["key"]):
        yield _of_key(key, rows.fillna({"where": ""}), results.outcome in TIMES)


def _of_key(key: str, rows: pd.DataFrame, timed: bool) -> str:
    found = rows[rows["p_holm"] < LEVEL]
    among = found if len(found) else rows
    size = (among["b_higher"] - among["b_lower"] if timed else among["b_minus_a"]).abs()
    row, tests = among.loc[size.idxmax()], counted(len(rows), "paired comparison")
    where = f", where {key_name(row['where'])}," * bool(row["where"])
    if timed:
        what = (
            f"{row['b']} is slower than {row['a']}{where} in {row['b_higher']} pairs of runs, and "
            f"quicker in {row['b_lower']}"
        )
    else:
        change = with_interval(row["b_minus_a"], row.get("low"), row.get("high"), "+")
        what = f"from {row['a']} to {row['b']}{where} the outcome changes by {change}"
    verdict = (
        f"An effect of {key_name(key)} is found in {len(found)} of {tests}"
        if len(found)
        else f"No effect of {key_name(key)} is found in {tests}"
    )
    which = "The largest difference" if len(rows) > 1 else "The difference"
    return f"{verdict}, at 5% with Holm's correction. {which}: {what}."


def _of_variants(learners: Learners) -> Iterator[str]:
    if not learners.has_history:
        return
    if learners.changing.empty:
        yield f"No form's mean probability, given its input, moves by as much as {LEAST_CHANGE}."
        return
    word, form = learners.changing.index[0]
    table = learners.variants.query("input == @word and form == @form")
    told, parts = [], by_cell(table, learners.who)
    for who, rows in parts[:_MOST_CELLS]:
        first, last = course(rows, "probability")["mean"].iloc[[0, -1]]
        told.append(
            f"from {first:.2f} to {last:.2f}" + f" for {cell_name(learners.who, who)}" * bool(who)
        )
    since = "the founders" if table["generation"].min() == 0 else "the first learners"
    yield (
        f"The variant that ranges most widely is {variant_name(word, form)}. From {since} to "
        f"the last learners, its mean probability goes {'; '.join(told)}."
    )
    yield from _others(len(parts))


def _of_languages(learners: Learners) -> Iterator[str]:
    if (
        learners.results.report.figure != "preferences"
        or (table := learners.last_languages) is None
    ):
        return
    names = table["language"].unique().tolist()
    short = dict(zip(names, differing_parts(names), strict=True))
    cells = by_cell(table, learners.swept)
    for cell, rows in cells[:_MOST_CELLS]:
        told = (
            f"{short[r.language]} ({r.share:.0%})" for r in rows.nlargest(3, "share").itertuples()
        )
        start = f"For {cell_name(learners.swept, cell)}, the" if cell else "The"
        yield f"{start} learners' commonest languages are {listed(told)}."
    yield from _others(len(cells))


def _of_fit(results: Results) -> Iterator[str]:
    if results.swept or not results.teaches_corpus:
        return
    if (table := results.fit().dropna(subset="observed")).empty:
        return
    worst = table.loc[(table["observed"] - table["learned"]).idxmax()]
    yield (
        f"The learners fall furthest short of the corpus on "
        f"{variant_name(worst['input'], worst['form'])}: its probability is "
        f"{number(worst['observed'])} there, and {number(worst['learned'])} in their speech."
    )
    yield str(results.likelihood())


def _of_typology(results: Results) -> list[str]:
    found, keys = results.fates(), [key for key in results.swept if key != START]
    spacing, ranked = results.settings["typology"].get("spacing"), "r_volume" in results.typology
    apart = "strata start {} apart" if ranked else "weights give each winner a margin of {}"
    lines = [
        f"{counted(results.manifest.replicates, 'chain')} started from each of "
        f"{counted(results.outcomes[START].nunique(), 'language')}. The founders' "
        f"{apart.format(f'{spacing:g}' if spacing else 'the swept spacing')}. A learner's language "
        "is what its last ranks give without noise or errors."
    ]
    for labels, rows in by_cell(found.languages, keys)[:_MOST_CELLS]:
        cell, top = ", ".join(map(str, labels)), rows.loc[rows["share"].idxmax()]
        volume = f", beside an r-volume of {top['r_volume']:.0%}" * bool(pd.notna(top["r_volume"]))
        lines.append(
            f"{f'{cell}: ' * bool(cell)}{rows['first_step'].mean():.0%} of the first learners keep "
            f"their language, and {rows['stability'].mean():.0%} of the last. The commonest at the "
            f"end is {top['language']}, with {top['share']:.0%}{volume}."
        )
    return lines + _others(len(by_cell(found.languages, keys)))
