"""One agent's tableau, speech and last update, as HTML. Every name in it is escaped."""

from html import escape

import numpy as np
import pandas as pd

from tradita.agents.agent import Speaker, row_of
from tradita.agents.production.error_kinds import NO_ERROR
from tradita.language.display import Drawing, marks_text
from tradita.page.watching import Lesson, Watched
from tradita.wording import input_name, shown

SAMPLE, MOST_TEACHERS, MOST_FORMS = 1000, 8, 9
_ERRORS = ("no error", "a fast-speech error", "an irregular form", "a slip")
_KINDS = {
    "grammatical": "#009E73",
    "fast_speech": "#E69F00",
    "irregular": "#CC79A7",
    "slip": "#777",
}


def tableau(agent: Speaker, word: str) -> str:
    if not agent.has_grammar:
        return "<p>This teacher speaks from the corpus, and has no grammar.</p>"
    return agent.grammar.tableau(word, most=MOST_FORMS).html()


def speech(model: Watched, agent: Speaker, word: str) -> str:
    def sampled(speaker: Speaker) -> pd.DataFrame:
        return (
            speaker.distribution(word, samples=SAMPLE).set_index("form")[list(_KINDS)].astype(float)
        )

    teachers = pd.Series(model.teachers_of(agent), dtype=float)
    heard = teachers.nlargest(MOST_TEACHERS)
    own = sampled(agent)
    theirs = 0 * own
    for teacher, weight in (heard / heard.sum()).items():
        theirs = theirs.add(weight * sampled(teacher), fill_value=0)
    own = own.reindex(theirs.index, fill_value=0)
    most = pd.concat([own.sum(axis=1), theirs.sum(axis=1)], axis=1).max(axis=1)
    rows = "".join(
        f"<tr><td>{escape(shown(form))}</td>{_bar(own.loc[form])}{_bar(theirs.loc[form])}</tr>"
        for form in most[most > 0].nlargest(MOST_FORMS).index
    )
    key = " ".join(
        f'<span style="color:{ink}">■</span>&nbsp;{kind.replace("_", " ")}'
        for kind, ink in _KINDS.items()
    )
    some = f" ({len(heard)} of {len(teachers):,})" * (len(heard) < len(teachers))
    head = f"<tr><th>Form</th><th colspan=2>This agent</th><th colspan=2>Teachers{some}</th></tr>"
    return f'<table class="speech">{head}{rows}</table><small>{key}</small>'


def _bar(shares: pd.Series) -> str:
    parts = "".join(
        f'<i style="width:{shares[kind]:.1%};background:{ink}"></i>' for kind, ink in _KINDS.items()
    )
    return f'<td class="share">{shares.sum():.0%}</td><td class="bar">{parts}</td>'


def _why_no_update(model: Watched, agent: Speaker) -> str:
    successions = model.simulation.recorder.chunks["lineage"]
    if any(agent.unique_id in lines["agent"] for lines in successions):
        return "This teacher learned as a child, and now keeps that grammar."
    if not agent.learns:
        return f"This {agent.role} does not learn."
    if agent.rule == "likelihood":
        return "This learner fits a grammar to all that was heard, and makes no single updates."
    if not agent.heard:
        return "This learner has heard nothing yet."
    return f"All {agent.heard:,} utterances so far were what this learner would have said too."


def _told(model: Watched, lesson: Lesson) -> list[str]:
    line, language, tableaux = lesson.line, model.language, model.simulation.population.tableaux

    def form(number: int) -> str:
        return f"[{shown(language.forms[number]).strip('[]')}]"

    def said(uttered: int, meant: int, kind: int) -> str:
        known = bool(kind != NO_ERROR and meant >= 0)
        wanted = f" for {form(tableaux.candidates['form'][meant])}" * known
        return f"{form(uttered)}, which was {_ERRORS[kind]}{wanted}"

    word = input_name(language.inputs[tableaux.forms["input"][line["form"]]])
    role, node = lesson.speaker
    when = f"generation {lesson.generation}, " * (model.plan.setup.generations > 1)
    steps = [
        f"In {when}round {lesson.round}, the {role} at node {shown(node)} meant {word}, and said "
        f"{said(line['form'], line['meant'], line['kind'])}."
    ]
    if line["heard_form"] != line["form"]:
        steps.append(f"The learner misheard that as {form(line['heard_form'])}.")
    if line["own_kind"] >= 0:
        own = said(tableaux.candidates["form"][line["own"]], line["own_meant"], line["own_kind"])
        steps.append(f"The learner heard {form(line['heard_form'])}, and would have said {own}.")
    return steps


def _moved(model: Watched, agent: Speaker) -> str:
    """Draw the two rows of the update, under the constraints on which they differ or that moved."""
    population, row, names = model.simulation.population, row_of(agent), model.language.constraints
    pair = [population.history[side][row] for side in ("last_winner", "last_loser")]
    lesson = model.lessons.get(agent.unique_id)
    before, after = (
        lesson.ranks if lesson else (population.earlier_ranks[row], population.ranks[row])
    )
    marks = population.tableaux.violations[pair][:, : len(names)]
    columns = np.flatnonzero((marks[0] != marks[1]) | (before != after))
    columns = columns[np.argsort(-before[columns], kind="stable")]
    forms = [model.language.forms[form] for form in population.tableaux.candidates["form"][pair]]
    rows = [
        [name, *(marks_text(own[c]) for c in columns)]
        for name, own in zip((f"✓ {forms[0]}", f"✗ {forms[1]}"), marks, strict=True)
    ]
    arrows = {1: "▲ ", 0: "", -1: "▼ "}
    rows.append(["before", *(f"{before[c]:.5g}" for c in columns)])
    rows.append(
        ["after", *(f"{arrows[np.sign(after[c] - before[c])]}{after[c]:.5g}" for c in columns)]
    )
    word = model.language.inputs[population.tableaux.candidates["input"][pair[0]]]
    return Drawing([input_name(word), *(names[c] for c in columns)], rows, [range(0)] * 4, 0).html()


def last_update(model: Watched, agent: Speaker) -> str:
    if (update := agent.last_update) is None:
        return f"<p>{_why_no_update(model, agent)}</p>"
    steps = _told(model, lesson) if (lesson := model.lessons.get(agent.unique_id)) else []
    result = "" if update.changes else ", but no constraint moved"
    steps.append(
        f"So update {agent.updates:,} favoured {shown(update.heard)} over {shown(update.own)}"
        f"{result}. The learner has heard {agent.heard:,} utterances in all."
    )
    return "".join(f"<p>{escape(step)}</p>" for step in steps) + _moved(model, agent)
