"""Write a language as OTSoft, CSV, OTGrammar, PairDistribution, LaTeX, or losslessly as JSON."""

from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np

from tradita.language.formats.delimited_text import joined_text, quoted, shield
from tradita.language.formats.numbers import looks_like_number, number_text
from tradita.language.formats.praat import PARSED_AS
from tradita.language.formats.table_layout import OWN_HEADER, shield_constraint
from tradita.language.formats.tables import only_negative
from tradita.language.formats.tradita_json import as_json
from tradita.language.language import Language
from tradita.language.latex import as_latex
from tradita.language.support.arguments import FilePath, checked
from tradita.language.support.errors import TraditaError, at, unknown
from tradita.language.support.files import write_file
from tradita.language.tableau import Tableau
from tradita.language.theories import THEORIES


@checked
def write_language(language: Language, path: FilePath, *, overwrite: bool = False) -> None:
    """Write a language in the format that the file's extension names.

    Parameters
    ----------
    language : Language
    path : path
        It ends in .txt or .tsv (OTSoft), .csv, .OTGrammar, .PairDistribution, .json or .tex.
    overwrite : bool
        Whether to replace a file that holds something else.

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
        if writers[suffix] in (_otsoft, _tsv, _csv) and only_negative(language.tableaux):
            raise TraditaError("a table of rewards alone would pass for penalties: write a .json")
        content = writers[suffix](language).encode()
    write_file(path, content, overwrite)


def losses(language: Language, path: str | Path) -> list[str]:
    """Name what the language holds and the format cannot."""
    suffix = Path(path).suffix.casefold()
    as_otsoft = suffix in (".txt", ".tsv")
    parsed = any(t.names_parses for t in language.tableaux)
    held = {
        "constraints and violations": language.constraints and suffix == ".pairdistribution",
        "frequencies": language.has_corpus and suffix == ".otgrammar",
        "names of parses, and merges parses that have the same violations": as_otsoft and parsed,
        "frequencies of inputs": not language.has_corpus and np.ptp(language.frequencies) > 0,
        "ranks": language.ranks and suffix != ".otgrammar",
        "fixed rankings": (language.fixed_rankings or language.a_priori) and suffix != ".otgrammar",
        "gaps of a priori rankings": language.a_priori and suffix == ".otgrammar",
        "neighbours": language.tableaux[0].neighbours is not None,
    }
    if suffix in (".json", ".tex"):  # the one holds all, and the other is only for readers
        return []
    return [what for what, lost in held.items() if lost]


def _otsoft(
    language: Language,
    corner: Sequence[str] = ("", "", ""),
    name: Callable[[str], str] = str,
    title: Callable[[str], str] = str,
) -> str:
    # A second row of numbers alone would be read as weights, unless it repeats the first.
    both = language.constraints, language.abbreviations or language.constraints
    if any(all(map(looks_like_number, filter(None, names))) for names in both):
        both = language.constraints, language.constraints
    rows = [[*corner, *map(title, names)] for names in both]
    for tableau in language.tableaux:
        counts = tableau.tokens
        for k, (form, marks) in enumerate(zip(tableau.forms, tableau.violations, strict=True)):
            count = counts.pop(form, 0.0)  # on a form's first parse only
            word = "" if k else name(tableau.input)
            rows.append([word, name(form), *map(number_text, (count, *marks))])
    return joined_text(rows, "\t")


def _tsv(language: Language) -> str:
    """OTSoft's layout for a spreadsheet. The titles in its corner say that names are shielded."""
    return _otsoft(language, OWN_HEADER, shield, shield_constraint)


def _csv(language: Language) -> str:
    hidden = any(t.names_parses or t.shares_forms for t in language.tableaux)
    rows = [[*OWN_HEADER, *["hidden"] * hidden, *map(shield_constraint, language.constraints)]]
    for tableau in language.tableaux:
        counts = tableau.tokens
        for parse, form, marks in zip(
            _parses(tableau), tableau.forms, tableau.violations, strict=True
        ):
            names = [shield(tableau.input), shield(form), number_text(counts[form])]
            rows.append([*names, *[shield(parse)] * hidden, *map(number_text, marks)])
    return joined_text(rows, ",")


def _parses(tableau: Tableau) -> Sequence[str]:
    """Number the candidates if their names do not tell them apart."""
    if len(set(tableau.candidates)) == len(tableau.candidates):
        return tableau.candidates
    return [f"{name} #{k}" for k, name in enumerate(tableau.candidates, 1)]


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
    lines += [f"<{strategy}>", f"{number_text(language.leak)} ! leak", f"{size} constraints"]
    for k, name in enumerate(language.constraints):
        numbers = " ".join(map(number_text, (ranks[k], ranks[k], plasticities[k])))
        lines.append(f"constraint [{k + 1}]: {quoted(name)} {numbers}")
    fixed = language.fixed_rankings + language.a_priori
    lines += ["", f"{len(fixed)} fixed rankings"]
    lines += [f"   {higher + 1} {lower + 1}" for higher, lower in fixed]
    lines += ["", f"{len(language.tableaux)} tableaus"]
    parsed = any(tableau.names_parses for tableau in language.tableaux)
    for i, tableau in enumerate(language.tableaux, 1):
        lines.append(f"input [{i}]: {quoted(tableau.input)} {len(tableau.candidates)}")
        for k, marks in enumerate(tableau.violations):
            name = tableau.forms[k] + (PARSED_AS + tableau.candidates[k]) * parsed
            lines.append(
                f"   candidate [{k + 1}]: {quoted(name)} {' '.join(map(number_text, marks))}"
            )
    return "\n".join(lines) + "\n"


def _pair_distribution(language: Language) -> str:
    if not language.has_corpus:
        raise TraditaError("this language has no frequencies of forms to write")
    pairs = [
        f"{quoted(tableau.input)} {quoted(form)} {number_text(count)}"
        for tableau in language.tableaux
        for form, count in tableau.tokens.items()
    ]
    head = ['File type = "ooTextFile"', 'Object class = "PairDistribution"', ""]
    return "\n".join([*head, f"{len(pairs)} pairs", *pairs]) + "\n"


_WRITERS: dict[str, Callable[[Language], str]] = {
    ".txt": _otsoft,
    ".tsv": _tsv,
    ".csv": _csv,
    ".OTGrammar": _ot_grammar,
    ".PairDistribution": _pair_distribution,
    ".json": as_json,
    ".tex": as_latex,
}
