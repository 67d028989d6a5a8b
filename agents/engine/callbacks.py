"""How a kernel calls a user's Python. `tradita.agents.plugin_bridge` answers."""

from typing import NamedTuple

import numpy as np

from tradita.agents.engine.jit import Record, call_address, inline, signed

SPEAK, HEAR, PRODUCE, UPDATE = range(4)  # what a kernel may ask for

MESSAGE = np.dtype(
    [
        ("mode", "i8"),  # to Python: which `AgentArrays` a stock `speak` should use
        ("winner", "i8"),  # to Python: the candidates of an update
        ("loser", "i8"),
        ("said", "i8"),  # from Python: what a stock `speak` or `hear` last produced, or -1
        ("meant", "i8"),  # from Python: the same before any slip
    ]
)


class Mailbox(NamedTuple):
    """What passes between one thread's kernels and Python, besides a call's four numbers."""

    address: int  # of the function that runs users' code; 0 if there is no such code
    rules: np.ndarray  # for each group: the address of its own compiled rule, or 0
    message: np.ndarray  # one record
    lent_stream: np.ndarray  # one record


@inline
def call_python(what: int, row: int, i: int, form: int, mailbox: Mailbox) -> int:
    numbers = signed(what), signed(row), signed(i), signed(form)
    return call_address(mailbox.address, np.int64, numbers)


@inline
def ask_python(what: int, row: int, i: int, form: int, mailbox: Mailbox, stream: Record) -> int:
    """Run a user's code, and lend it the stream meanwhile."""
    mailbox.lent_stream[0].state = stream.state
    answer = call_python(what, row, i, form, mailbox)
    stream.state = mailbox.lent_stream[0].state
    return answer
