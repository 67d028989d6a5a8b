"""On the first start, a second process compiles the largest kernel meanwhile."""

import atexit
import os
import subprocess
import sys

from tradita.agents.engine import jit
from tradita.agents.engine.threads import all_cores
from tradita.environment.rounds import listen

# Nothing is measured in this run, so it compiles only the kernel that listens.
_SCRIPT = "import tradita; tradita.run({'language': 'irregular', 'measure': {'sample': 0}})"


def compile_side_by_side() -> None:
    if all_cores() > 1 and jit.is_missing_from_cache(listen):
        helper = subprocess.Popen(
            [sys.executable, "-P", "-c", _SCRIPT],
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
            stdin=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,  # if it fails, this process compiles the kernel itself
        )
        atexit.register(helper.kill)
        jit.BEING_COMPILED[listen] = helper
