"""The [language] section of a scenario."""

import inspect
import os
from dataclasses import replace
from typing import Any, Self

from pydantic import Field, field_validator, model_validator

from tradita.language.builtin import BUILTIN_LANGUAGES
from tradita.language.formats.a_priori import with_a_priori_rankings
from tradita.language.formats.reading import read_language
from tradita.language.formats.table_header import Columns
from tradita.language.language import Language
from tradita.language.neighbourhoods import with_neighbourhood
from tradita.language.support.errors import TraditaError, at
from tradita.language.support.plugins import blame, load_plugin
from tradita.language.support.sections import HUGE, FileName, Section, one_of

BUILTIN_OPTIONS = ("length", "alphabet", "inputs", "depth")
# With `python`, these say which language to start from.
SOURCE_KEYS = ("builtin", "file", "sheet", "columns", *BUILTIN_OPTIONS)


class LanguageSettings(Section):
    builtin: str | None = Field(None, description=f"One of: {', '.join(BUILTIN_LANGUAGES)}.")
    file: FileName | None = Field(None, description="A file of tableaux, in any known format.")
    sheet: str | None = Field(
        None, description="Its sheet, in a workbook. By default, the only one that holds tableaux."
    )
    columns: Columns | None = Field(None, description="What its columns hold, if it is a table.")
    python: Any = Field(
        None, description='"file.py:name" of a `Language`, or of a function that returns one.'
    )
    frequencies: FileName | None = Field(
        None, description="A PairDistribution or a table, whose counts replace the language's."
    )
    neighbours: FileName | None = Field(
        None, description='A file, or "one-edit", "fewest-edits" or "all-pairs".'
    )
    a_priori: FileName | None = Field(None, description="OTSoft's matrix of a priori rankings.")
    a_priori_gap: float | None = Field(
        None,
        ge=0,
        le=HUGE,
        description="How far apart those rankings keep their constraints. By default 20 in `ot` "
        "and `q-hg`, or ten times the noise if that is more; under weights, five times the noise.",
    )
    faithfulness: list[str] | None = Field(
        None,
        description="The faithfulness constraints. By default, those whose names start with "
        "Faith, Max, Dep, Id, Linearity, Uniformity, Integrity or Contig.",
    )
    random_input: bool = Field(
        False, description="Each replicate uses one input only, drawn by frequency."
    )
    length: int | None = Field(None, description="For `strings`: symbols in a string (4).")
    alphabet: int | None = Field(None, description="For `strings`: symbols to choose from (4).")
    inputs: list[str] | str | None = Field(
        None,
        description='For `strings`: a list of inputs, or "all". By default, all zeros. For '
        '`stress`: a list of patterns such as "susu".',
    )
    depth: int | None = Field(None, description="For `negation`: the most SNs in a tree (8).")

    @model_validator(mode="before")
    @classmethod
    def _shorthand(cls, given: Any) -> Any:
        if isinstance(given, Language):
            return {"python": given}
        if hasattr(given, "notna"):  # a DataFrame
            return {"python": read_language(given)}
        if isinstance(given, str | os.PathLike):
            return {"builtin" if given in BUILTIN_LANGUAGES else "file": given}
        return given

    @field_validator("builtin")
    @classmethod
    def _known(cls, name: str | None) -> str | None:
        return None if name is None else one_of("language", name, BUILTIN_LANGUAGES)

    @field_validator("inputs", mode="before")
    @classmethod
    def _listed(cls, inputs: Any) -> Any:
        if inputs is None or inputs == "all":
            return inputs
        listed = inputs if isinstance(inputs, list | tuple) else [inputs]
        if not listed or not all(isinstance(word, str) for word in listed):
            raise TraditaError('should be "all" or a list of strings in quotes, such as ["0123"]')
        return listed

    @model_validator(mode="after")
    def _one_source(self) -> Self:
        if sum(map(self.given, ("builtin", "file", "python"))) != 1:
            raise TraditaError("give exactly one of builtin, file and python")
        if self.given("sheet", "columns") and self.file is None:
            raise TraditaError("sheet and columns are for a language.file")
        accepted = (
            inspect.signature(BUILTIN_LANGUAGES[self.builtin]).parameters if self.builtin else {}
        )
        for option in BUILTIN_OPTIONS:
            if self.given(option) and option not in accepted:
                raise TraditaError(f"'{option}' is not a setting of this language")
        return self

    def load(self, source: Language | None = None) -> Language:
        """Give the language with all these settings applied. `source` saves making it again."""
        language = source or self.source()
        if self.frequencies:
            corpus = read_language(self.frequencies)
            with at(self.frequencies):
                if not corpus.has_corpus:
                    raise TraditaError("this file holds no frequencies")
                language = language.with_frequencies(corpus)
        if self.neighbours:
            language = with_neighbourhood(language, self.neighbours)
        if self.a_priori:
            language = with_a_priori_rankings(language, self.a_priori)
        if self.a_priori_gap is not None:
            language = replace(language, a_priori_gap=self.a_priori_gap)
        if self.faithfulness is not None:
            with at("faithfulness"):
                listed = (language.constraint_names[name] for name in self.faithfulness)
                language = replace(
                    language, faithfulness=tuple(language.constraints[c] for c in listed)
                )
        return language

    def source(self) -> Language:
        """Read or make the language as it stands in its file, or as its function gives it."""
        if self.builtin:
            options = {
                option: getattr(self, option) for option in BUILTIN_OPTIONS if self.given(option)
            }
            return BUILTIN_LANGUAGES[self.builtin](**options)
        if self.file is not None:
            return read_language(self.file, sheet=self.sheet, columns=self.columns)
        if isinstance(self.python, str) and self.python.endswith(".json"):  # a saved object
            return read_language(self.python)
        made = load_plugin(self.python)
        try:
            made = made() if callable(made) else made
        except Exception as error:
            raise blame(error) from error
        if not isinstance(made, Language):
            raise TraditaError('python should be "file.py:name", and name a Language')
        return made
