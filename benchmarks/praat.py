"""Drive real Praat on Tradita's exports. The tests use this too."""

import subprocess
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import tradita
from tradita.language.formats.delimited_text import quoted


def run_praat(language: tradita.Language, script: str) -> list[str]:
    """Run a script in which `grammar` and `pairs` hold the language, and give what it prints."""
    with tempfile.TemporaryDirectory() as name:
        folder, opening = Path(name), 'grammar = Read from file: "it.OTGrammar"\n'
        tradita.write_language(language, folder / "it.OTGrammar")
        if language.has_corpus:
            tradita.write_language(language, folder / "it.PairDistribution")
            (folder / "it.Distributions").write_text(_overt_forms(language), "utf-8")
            opening += 'pairs = Read from file: "it.PairDistribution"\n'
            opening += 'overt = Read from file: "it.Distributions"\n'
        seeding = "random_initializeWithSeedUnsafelyButPredictably: 1\n"
        (folder / "it.praat").write_text(seeding + opening + script, "utf-8")
        command = ["praat", "--no-pref-files", "--utf8", "--run", "it.praat"]
        done = subprocess.run(command, cwd=folder, capture_output=True, encoding="utf-8")
    if done.returncode:
        raise RuntimeError(done.stderr)
    return done.stdout.splitlines()


def _overt_forms(language: tradita.Language) -> str:
    rows = [
        f"{quoted(form)} {count}"
        for tableau in language.tableaux
        for form, count in tableau.observed.items()
        if count
    ]
    return "\n".join(['"ooTextFile"', '"Distributions"', '1 "count"', str(len(rows)), *rows, ""])


def learning(language: tradita.Language, data: int, plasticity: float, noise: float = 2) -> str:
    """The lines that teach `grammar` by Boersma's rule, parsing any hidden structure."""
    settings = f'{noise}, "Symmetric all", {plasticity}, {data}, 1, 1, 0, "yes", 1'
    if any(t.shares_forms for t in language.tableaux):
        return f"selectObject: grammar, overt\nLearn from partial outputs: 1, {settings}, 0\n"
    return f"selectObject: grammar, pairs\nLearn: {settings}\n"


def with_grammar(language: tradita.Language, theory: str, ranks: object) -> tradita.Language:
    everyone = np.broadcast_to(np.asarray(ranks, float), len(language.constraints))
    return replace(language, theory=theory, ranks=tuple(everyone.tolist()))
