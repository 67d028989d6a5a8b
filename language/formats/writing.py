"""Write a language as OTSoft, CSV, OTGrammar, PairDistribution, or losslessly as JSON."""

import csv
import io
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from tradita.language.formats.delimited_text import shield
from tradita.language.formats.praat import PARSED_AS
from tradita.language.formats.tables import OWN_HEADER
from tradita.language.formats.tradita_json import as_json
from tradita.language.language import Language
from tradita.language.support.errors import TraditaError, at, unknown
from tradita.language.tableau import Tableau
from tradita.language.theories import THEORIES


def write_language(language: Language, path: str | Path) -> None:
    """Write a language in the format that the file's extension names.

    Parameters
    ----------
    language : Language
    path : path
        It ends in .txt or .tsv (OTSoft), .csv, .OTGrammar, .PairDistribution or .json.

    Examples
    --------
    >>> tradita.write_language(tradita.read_language("coda.csv"), "otsoft.txt")
    >>> tradita.read_language("otsoft.txt").inputs
    ('pat', 'past')
    """
    path = Path(path)
    with at(path):
        suffix = path.suffix.casefold()
        writers = {name.casefold(): writer for name, writer in _WRITERS.items()}
        if suffix not in writers:
            raise unknown("extension", path.suffix, _WRITERS)
        if not language.constraints and writers[suffix] is not _pair_distribution:
            raise TraditaError("these are frequencies without tableaux: write a .PairDistribution")
        path.write_text(writers[suffix](language), encoding="utf-8", newline="")


def losses(language: Language, path: str | Path) -> list[str]:
    """Name what the language holds and the format cannot."""
    suffix = Path(path).suffix.casefold()
    as_otsoft = _WRITERS.get(suffix) is _otsoft
    parsed = any(t.candidates != t.forms for t in language.tableaux)
    held = {
        "constraints and violations": language.constraints and suffix == ".pairdistribution",
        "frequencies": language.has_corpus and suffix == ".otgrammar",
        "names of parses, and merges parses that have the same violations": as_otsoft and parsed,
        "ranks": language.ranks and suffix != ".otgrammar",
        "fixed rankings": (language.fixed_rankings or language.a_priori) and suffix != ".otgrammar",
        "gaps of a priori rankings": language.a_priori and suffix == ".otgrammar",
        "neighbours": language.tableaux[0].neighbours is not None,
    }
    return [] if suffix == ".json" else [what for what, lost in held.items() if lost]


def _number(value: float) -> str:
    return repr(float(value)).removesuffix(".0")


def _delimited(rows: Iterable[Sequence[str]], separator: str) -> str:
    text = io.StringIO()
    one_line = ([cell.replace("\n", " ") for cell in row] for row in rows)
    csv.writer(text, delimiter=separator, lineterminator="\n").writerows(one_line)
    return text.getvalue()


def _otsoft(language: Language) -> str:
    short = language.abbreviations or language.constraints
    rows = [["", "", "", *language.constraints], ["", "", "", *short]]
    for tableau in language.tableaux:
        counts = tableau.tokens
        for k, (form, marks) in enumerate(zip(tableau.forms, tableau.violations, strict=True)):
            count = counts.pop(form, 0.0)  # on a form's first parse only
            rows.append(["" if k else tableau.input, form, *map(_number, (count, *marks))])
    return _delimited(rows, "\t")


def _csv(language: Language) -> str:
    hidden = any(
        t.candidates != t.forms or len(t.distinct_forms) < len(t.forms) for t in language.tableaux
    )
    rows = [[*OWN_HEADER, *["hidden"] * hidden, *map(shield, language.constraints)]]
    for tableau in language.tableaux:
        counts = tableau.tokens
        for parse, form, marks in zip(
            _parses(tableau), tableau.forms, tableau.violations, strict=True
        ):
            names = [shield(tableau.input), shield(form), _number(counts[form])]
            rows.append([*names, *[shield(parse)] * hidden, *map(_number, marks)])
    return _delimited(rows, ",")


def _parses(tableau: Tableau) -> Sequence[str]:
    """Number the candidates if their names do not tell them apart."""
    if len(set(tableau.candidates)) == len(tableau.candidates):
        return tableau.candidates
    return [f"{name} #{k}" for k, name in enumerate(tableau.candidates, 1)]


def _quoted(name: str) -> str:
    return '"' + name.replace('"', '""') + '"'


def _ot_grammar(language: Language) -> str:
    theory = language.theory or "ot"
    if (strategy := THEORIES[theory].praat) is None:
        raise TraditaError(f"Praat has no decision strategy for the theory '{theory}'")
    if any(
        (t.violations % 1).any() or (abs(t.violations) > 32767).any() for t in language.tableaux
    ):
        raise TraditaError("Praat counts violations in whole numbers up to 32,767 only")
    size = len(language.constraints)
    ranks, plasticities = language.ranks or [100] * size, language.plasticities or [1] * size
    lines = ['File type = "ooTextFile"', 'Object class = "OTGrammar 2"', ""]
    lines += [f"<{strategy}>", f"{_number(language.leak)} ! leak", f"{size} constraints"]
    for k, name in enumerate(language.constraints):
        numbers = " ".join(map(_number, (ranks[k], ranks[k], plasticities[k])))
        lines.append(f"constraint [{k + 1}]: {_quoted(name)} {numbers}")
    fixed = language.fixed_rankings + language.a_priori
    lines += ["", f"{len(fixed)} fixed rankings"]
    lines += [f"   {higher + 1} {lower + 1}" for higher, lower in fixed]
    lines += ["", f"{len(language.tableaux)} tableaus"]
    parsed = any(tableau.candidates != tableau.forms for tableau in language.tableaux)
    for i, tableau in enumerate(language.tableaux, 1):
        lines.append(f"input [{i}]: {_quoted(tableau.input)} {len(tableau.candidates)}")
        for k, marks in enumerate(tableau.violations):
            name = tableau.forms[k] + (PARSED_AS + tableau.candidates[k]) * parsed
            lines.append(f"   candidate [{k + 1}]: {_quoted(name)} {' '.join(map(_number, marks))}")
    return "\n".join(lines) + "\n"


def _pair_distribution(language: Language) -> str:
    if not language.has_corpus:
        raise TraditaError("this language has no frequencies of forms to write")
    pairs = [
        f"{_quoted(tableau.input)} {_quoted(form)} {_number(count)}"
        for tableau in language.tableaux
        for form, count in tableau.tokens.items()
    ]
    head = ['File type = "ooTextFile"', 'Object class = "PairDistribution"', ""]
    return "\n".join([*head, f"{len(pairs)} pairs", *pairs]) + "\n"


_WRITERS: dict[str, Callable[[Language], str]] = {
    ".txt": _otsoft,
    ".tsv": _otsoft,
    ".csv": _csv,
    ".OTGrammar": _ot_grammar,
    ".PairDistribution": _pair_distribution,
    ".json": as_json,
}
