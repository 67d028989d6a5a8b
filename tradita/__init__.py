"""Tradita: teachers and children who speak, err and learn with Optimality-Theoretic grammars."""

from pathlib import Path
lazy from importlib.metadata import version

# Each name is imported when first used, so that `tradita --help` need not wait for numba.
lazy from tradita.agents.agent import Child, Teacher
lazy from tradita.agents.fitting.fit import Fit
lazy from tradita.agents.grammar import Grammar
lazy from tradita.agents.learning.rules import Update
lazy from tradita.agents.typology.typology import Typology
lazy from tradita.environment.community import Community
lazy from tradita.environment.network.graph_files import read_graph
lazy from tradita.language.formats.reading import read_language
lazy from tradita.language.formats.writing import write_language
lazy from tradita.language.language import Language
lazy from tradita.language.support.errors import TraditaError
lazy from tradita.language.tableau import Tableau
lazy from tradita.reports.fits import write_fit
lazy from tradita.reports.runs import figures, write_report
lazy from tradita.scenarios.analysis.results import Results
lazy from tradita.scenarios.fitting import compare_fits, fit
lazy from tradita.scenarios.running.runner import results_of, run
lazy from tradita.scenarios.running.speak import speak
lazy from tradita.scenarios.scenario import Scenario
lazy from tradita.scenarios.typology import check_winners, typology
lazy from tradita.serving import serve, view

__all__ = [
    "Child",
    "Community",
    "Fit",
    "Grammar",
    "Language",
    "Results",
    "Scenario",
    "Tableau",
    "Teacher",
    "TraditaError",
    "Typology",
    "Update",
    "check_winners",
    "compare_fits",
    "figures",
    "fit",
    "read_graph",
    "read_language",
    "results_of",
    "run",
    "serve",
    "speak",
    "typology",
    "view",
    "write_fit",
    "write_language",
    "write_report",
]

_HERE = Path(__file__).parent
# Once installed, the four layers lie inside this package. In a clone they lie beside it, and the
# links to them here serve only editors and mypy, because Git on Windows makes no links.
_IN_A_CLONE = (_HERE / "agents").is_symlink() or not (_HERE / "agents").is_dir()
_LAYERS = ("language", "agents", "environment", "scenarios")
PACKAGE_FOLDERS = [_HERE, *(_HERE.parent / layer for layer in _LAYERS if _IN_A_CLONE)]
if _IN_A_CLONE:
    __path__.append(str(_HERE.parent))


def __getattr__(name: str) -> str:
    if name == "__version__":
        return version("tradita")
    raise AttributeError(f"module 'tradita' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
