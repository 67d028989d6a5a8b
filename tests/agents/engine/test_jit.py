"""Compiling, and the cache of compiled code."""

import os
import subprocess
import sys

from tests.helpers import copy_of_the_project

DRAW = """
import numpy as np
from tradita.agents.engine.alias_tables import alias_tables, choose
from tradita.agents.engine.jit import kernel
from tradita.agents.engine.streams import STREAM

@kernel
def draw(table, streams):
    return choose(table, 0, streams[0])

print(draw(alias_tables(1, [0], [7], [2]), np.zeros(1, STREAM)))
"""


def printed(script, folder, cache):
    """Run a script in a fresh process that imports from the folder first."""
    if not (path := folder / "script.py").exists():  # numba would notice a newer script
        path.write_text(script)
    environment = os.environ | {"NUMBA_CACHE_DIR": str(cache)}
    return subprocess.check_output([sys.executable, path], env=environment, text=True).strip()


def test_an_edit_to_a_callee_in_another_folder_takes_effect(tmp_path):
    tree = copy_of_the_project(tmp_path / "tree")
    assert printed(DRAW, tree, tmp_path / "cache") == "7"
    assert list((tmp_path / "cache").rglob("script.draw*"))
    callee = tree / "agents" / "engine" / "alias_tables.py"
    callee.write_text(callee.read_text().replace("stream)].item)", "stream)].item) + 1"))
    assert printed(DRAW, tree, tmp_path / "cache") == "8"


def test_kernels_run_where_no_cache_can_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert printed(DRAW, tmp_path, tmp_path / "file" / "cache") == "7"


def test_kernels_compile_with_plain_numba_if_the_quicker_way_is_gone(tmp_path):
    without = "import sys; sys.modules['tradita.agents.engine.linking'] = None"
    assert printed(without + DRAW, tmp_path, tmp_path / "cache") == "7"
