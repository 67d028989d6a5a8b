"""One agent's tableau, speech and last update, as HTML. Every name in it is escaped."""

from html import escape

import pandas as pd

from tradita.agents.agent import Speaker
from tradita.page.watching import Watched

SAMPLE, MOST_TEACHERS, MOST_FORMS = 1000, 8, 9
_KINDS = {
    "grammatical": "#009E73",
    "fast_speech": "#E69F00",
    "irregular": "#CC79A7",
    "slip": "#777",
}


def tableau(agent: Speaker, word: str) -> str:
    if not agent.has_grammar:
        return "<p>She speaks from the corpus, and has no grammar.</p>"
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
        f"<tr><td>{escape(form)}</td>{_bar(own.loc[form])}{_bar(theirs.loc[form])}</tr>"
        for form in most[most > 0].nlargest(MOST_FORMS).index
    )
    key = " ".join(
        f'<span style="color:{ink}">■</span>&nbsp;{kind.replace("_", " ")}'
        for kind, ink in _KINDS.items()
    )
    some = f" ({len(heard)} of {len(teachers):,})" * (len(heard) < len(teachers))
    head = f"<tr><th>Form</th><th colspan=2>She</th><th colspan=2>Her teachers{some}</th></tr>"
    return f'<table class="speech">{head}{rows}</table><small>{key}</small>'


def _bar(shares: pd.Series) -> str:
    parts = "".join(
        f'<i style="width:{shares[kind]:.1%};background:{ink}"></i>' for kind, ink in _KINDS.items()
    )
    return f'<td class="share">{shares.sum():.0%}</td><td class="bar">{parts}</td>'


def last_update(agent: Speaker) -> str:
    if (update := agent.last_update) is None:
        return "<p>She has made no update.</p>"
    changes = ", ".join(f"{name} {change:+.3g}" for name, change in update.changes.items())
    story = (
        f"Update {agent.updates:,}, of {agent.heard:,} utterances heard. For /{update.input}/ "
        f"she heard [{update.heard}] and would have said [{update.own}]: "
        f"{changes or 'no rank moved'}."
    )
    return f"<p>{escape(story)}</p>"
