"""What a caller may give in place of a scenario, or of a language."""

from pathlib import Path

import pandas as pd

from tradita.language.builtin import BUILTIN_LANGUAGES
from tradita.language.language import Language
from tradita.language.support.arguments import FilePath
from tradita.scenarios.scenario import Scenario

Source = Scenario | FilePath


def as_scenario(source: Source) -> Scenario:
    return source if isinstance(source, Scenario) else Scenario.load(source)


type LanguageSource = Language | pd.DataFrame | Source


def scenario_of_language(source: LanguageSource) -> Scenario:
    """Take anything that has or names a language. Of a sweep, take the first cell."""
    builtin = isinstance(source, str) and source in BUILTIN_LANGUAGES and not Path(source).is_file()
    if builtin or isinstance(source, Language | pd.DataFrame):
        return Scenario(language=source)
    scenario = as_scenario(source)
    return with_first_cell(scenario.set({"typology": None}) if scenario.typology else scenario)


def with_first_cell(scenario: Scenario) -> Scenario:
    """Set the keys of the first cell, so that the sweep cannot undo a later change of them."""
    return scenario.set(scenario.variations()[0][1]) if scenario.swept else scenario
