"""Write api.md from the public docstrings: python docs/make_api.py"""

import inspect
import re
import textwrap
from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import tradita

HEAD = """# Python API

All of these are names in `tradita`. The examples assume `import tradita`, `import numpy as np`,
`from pathlib import Path`, and the [tutorial](tutorial.md)'s `coda.csv`.

<!-- Written by make_api.py. -->
"""
SECTION = re.compile(r"^(\w+)\n-{3,}\n", re.MULTILINE)


def signature(function: Any) -> str:
    own = inspect.signature(function)
    bare = [p.replace(annotation=p.empty) for p in own.parameters.values() if p.name != "self"]
    return str(own.replace(parameters=bare, return_annotation=own.empty))


def items(section: str) -> Iterator[str]:
    for head, meaning in re.findall(r"^(\S.*)((?:\n +.*)*)", section, re.MULTILINE):
        name, colon, kind = head.partition(" : ")
        named = f"`{name}` ({kind})" if colon else f"`{head}`" if head[0] == "*" else head
        yield f"- {named}" + f": {' '.join(meaning.split())}" * bool(meaning)


def described(doc: str) -> Iterator[str]:
    summary, *sections = SECTION.split(doc)
    yield summary.strip()
    for title, text in zip(sections[::2], sections[1::2], strict=True):
        if title == "Examples":
            yield f"```pycon\n{textwrap.dedent(text).strip()}\n```"
        else:
            yield f"{title}:\n\n" + "\n".join(items(text))


def members(name: str, kind: type) -> Iterator[str]:
    own = {
        key: member
        for base in reversed(kind.__mro__)
        if base.__module__.startswith("tradita")
        for key, member in vars(base).items()
        if key[0] != "_"
    }
    values = {k: it for k, it in own.items() if isinstance(it, property | cached_property)}
    if listed := [
        f"- `{key}`: {' '.join(it.__doc__.split())}" for key, it in values.items() if it.__doc__
    ]:
        yield "Attributes:\n\n" + "\n".join(listed)
    for key in (key for key in own if key not in values and callable(getattr(kind, key))):
        if "Examples\n" in (doc := inspect.getdoc(getattr(kind, key)) or ""):
            yield f"### {name}.{key}\n\n`{key}{signature(getattr(kind, key))}`"
            yield from described(doc)


def api() -> str:
    parts = [HEAD.strip()]
    for name in sorted(tradita.__all__, key=str.casefold):
        it = getattr(tradita, name)
        parts.append(f"## {name}" + ("" if inspect.isclass(it) else f"\n\n`{name}{signature(it)}`"))
        parts += described(inspect.getdoc(it) or "")
        if it is tradita.Teacher:
            parts.append("It has the attributes and methods of a `Child`.")
        elif inspect.isclass(it):
            parts += members(name, it)
    return "\n\n".join(parts) + "\n"


if __name__ == "__main__":
    Path(__file__).with_name("api.md").write_text(api(), "utf-8")
