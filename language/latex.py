"""Tableaux as a LaTeX document, each in a table that can be pasted into a paper."""

from tradita.language.display import Drawing, draw
from tradita.language.language import Language
from tradita.language.trigraphs import in_letters

_PREAMBLE = r"""% Compile with xelatex or lualatex. Any font that has your letters will do.
\documentclass[a4paper]{article}
\usepackage[margin=2cm]{geometry}
\usepackage[table]{xcolor}
\usepackage{fontspec, graphicx}
\IfFontExistsTF{Charis SIL}{\setmainfont{Charis SIL}}
  {\IfFontExistsTF{DejaVu Sans}{\setmainfont{DejaVu Sans}[Scale=0.9]}{}}
\newcommand{\winner}{\iffontchar\font"261E \symbol{"261E}\else$\rightarrow$\fi\ }
\newcommand{\shaded}{\cellcolor{black!12}}
% A tableau that is wider than the page is shrunk to fit.
\newcommand{\fitted}[1]{\noindent
  \resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{#1}\par\bigskip}
\begin{document}
"""
_SPECIAL = {
    **{letter: "\\" + letter for letter in "#$%&_{}"},
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "-": "-{}",  # or two would be joined into a dash
    "\n": " ",
}
_MOST_ROWS, _MOST_LEVEL = 45, 8  # on one page; constraints whose names are not turned upright


def _text(cell: str) -> str:
    """The braces keep a [ or a * at the start of a row from being read as an option."""
    name = in_letters(cell.removeprefix("☞ ")).translate(str.maketrans(_SPECIAL))
    return r"\winner" * cell.startswith("☞ ") + f"{{{name}}}" * bool(name)


def _table(drawing: Drawing) -> str:
    word, *names = map(_text, drawing.header)
    if len(names) > _MOST_LEVEL:
        names = [rf"\rotatebox{{90}}{{{name}~}}" for name in names]
    rows = [
        " & ".join(r"\shaded" * (k in shaded) + _text(cell) for k, cell in enumerate(row))
        for row, shaded in zip(drawing.rows, drawing.shaded, strict=True)
    ]
    head = rf"\begin{{tabular}}{{|r||{'c|' * len(names)}}} \hline"
    head += "\n" + " & ".join([word, *names]) + r" \\ \hline\hline" + "\n"
    pages = (rows[start : start + _MOST_ROWS] for start in range(0, len(rows), _MOST_ROWS))
    bodies = ("".join(row + r" \\ \hline" + "\n" for row in page) for page in pages)
    return "".join(f"\\fitted{{{head}{body}\\end{{tabular}}}}\n\n" for body in bodies)


def as_latex(language: Language) -> str:
    drawings = (
        draw(it, language.constraints, language.ranks, language.theory, most=len(it.forms))
        for it in language.tableaux
    )
    return _PREAMBLE + "".join(map(_table, drawings)) + "\\end{document}\n"
