"""The one exception for a user's mistake, and helpers that word it."""

import difflib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager


class TraditaError(ValueError):
    """A mistake in a user's file or settings. The message names the place and the cause.

    Parameters
    ----------
    message : str
        Where the mistake is, what it is, and if possible how to mend it.

    Examples
    --------
    >>> try:
    ...     tradita.Scenario(language="strings", round=10)
    ... except tradita.TraditaError as error:
    ...     print(error)
    unknown key 'round'. Did you mean 'rounds'?
    """


def unknown(what: str, name: object, known: Iterable[str]) -> TraditaError:
    """Word an error for a name that is not among the known ones, with the nearest of them."""
    options = {option.casefold(): option for option in known}
    if nearest := difflib.get_close_matches(str(name).casefold(), options, n=1):
        return TraditaError(f"unknown {what} '{name}'. Did you mean '{options[nearest[0]]}'?")
    listed = ", ".join(list(options.values())[:20]) + (", ..." if len(options) > 20 else "")
    return TraditaError(f"unknown {what} '{name}'. Choose from: {listed}")


def some(names: Sequence[str]) -> str:
    """List the first few of what may be many names."""
    return ", ".join(names[:6]) + f", and {len(names) - 6:,} more" * (len(names) > 6)


def refuse_above(limit: float, size: float, what: str) -> None:
    """Refuse input past a stated limit."""
    if size > limit:
        shown = f"{size:,.0f}" if size < 10**18 else "over 10^18"
        raise TraditaError(f"too many {what}: {shown}, and the limit is {limit:,.0f}")


@contextmanager
def at(place: object) -> Iterator[None]:
    """Put a file name, a line or a key in front of any mistake found inside the block."""
    try:
        yield
    except TraditaError as error:
        if not place:
            raise
        raise type(error)(f"{place}: {error}") from None
