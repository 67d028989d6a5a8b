"""Tradita: teachers and children who speak, err and learn with Optimality-Theoretic grammars."""

from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from tradita.agents.agent import Child as Child
    from tradita.agents.agent import Teacher as Teacher
    from tradita.agents.fitting.fit import Fit as Fit
    from tradita.agents.grammar import Grammar as Grammar
    from tradita.agents.learning.rules import Update as Update
    from tradita.agents.typology.typology import Typology as Typology
    from tradita.environment.community import Community as Community
    from tradita.environment.network.graph_files import read_graph as read_graph
    from tradita.language.formats.reading import read_language as read_language
    from tradita.language.formats.writing import write_language as write_language
    from tradita.language.language import Language as Language
    from tradita.language.support.errors import TraditaError as TraditaError
    from tradita.language.tableau import Tableau as Tableau
    from tradita.reports.fits import write_fit as write_fit
    from tradita.reports.runs import figures as figures
    from tradita.reports.runs import write_report as write_report
    from tradita.scenarios.analysis.results import Results as Results
    from tradita.scenarios.fitting import compare_fits as compare_fits
    from tradita.scenarios.fitting import fit as fit
    from tradita.scenarios.running.runner import results_of as results_of
    from tradita.scenarios.running.runner import run as run
    from tradita.scenarios.running.speak import speak as speak
    from tradita.scenarios.scenario import Scenario as Scenario
    from tradita.scenarios.typology import check_winners as check_winners
    from tradita.scenarios.typology import typology as typology
    from tradita.serving import serve as serve
    from tradita.serving import view as view

_HERE = Path(__file__).parent
# Once installed, the four layers lie inside this package. In a clone they lie beside it, and the
# links to them here serve only editors and mypy, because Git on Windows makes no links.
_IN_A_CLONE = (_HERE / "agents").is_symlink() or not (_HERE / "agents").is_dir()
_LAYERS = ("language", "agents", "environment", "scenarios")
PACKAGE_FOLDERS = [_HERE, *(_HERE.parent / layer for layer in _LAYERS if _IN_A_CLONE)]
if _IN_A_CLONE:
    __path__.append(str(_HERE.parent))

# Each name is imported when first used, so that `tradita --help` need not wait for numba.
_HOMES = {
    "agents.agent": ("Child", "Teacher"),
    "agents.fitting.fit": ("Fit",),
    "agents.grammar": ("Grammar",),
    "agents.learning.rules": ("Update",),
    "agents.typology.typology": ("Typology",),
    "environment.community": ("Community",),
    "environment.network.graph_files": ("read_graph",),
    "reports.fits": ("write_fit",),
    "language.language": ("Language",),
    "language.tableau": ("Tableau",),
    "language.support.errors": ("TraditaError",),
    "language.formats.reading": ("read_language",),
    "language.formats.writing": ("write_language",),
    "reports.runs": ("figures", "write_report"),
    "scenarios.analysis.results": ("Results",),
    "scenarios.fitting": ("compare_fits", "fit"),
    "scenarios.running.runner": ("results_of", "run"),
    "scenarios.scenario": ("Scenario",),
    "scenarios.running.speak": ("speak",),
    "scenarios.typology": ("check_winners", "typology"),
    "serving": ("serve", "view"),
}
__all__ = [name for names in _HOMES.values() for name in names]


def __getattr__(name: str) -> Any:
    if name == "__version__":
        return import_module("importlib.metadata").version("tradita")
    for home, names in _HOMES.items():
        if name in names:
            globals()[name] = getattr(import_module(f"tradita.{home}"), name)
            return globals()[name]
    raise AttributeError(f"module 'tradita' has no attribute '{name}'")


def __dir__() -> list[str]:
    return __all__
