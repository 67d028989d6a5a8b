"""The shape of the project: its layers, and what the wheel holds."""

import ast
import shutil
import subprocess
import sys
import zipfile

from tests.helpers import ROOT

LAYERS = ["language", "agents", "environment", "scenarios"]


def test_imports_run_down_the_layers():
    for k, layer in enumerate(LAYERS):
        for path in (ROOT / layer).glob("*.py"):
            for node in ast.walk(ast.parse(path.read_bytes())):
                if isinstance(node, ast.Import | ast.ImportFrom):
                    for name in node.names:
                        module = f"{getattr(node, 'module', '')}.{name.name}.".strip(".").split(".")
                        assert module[0] != "tradita" or module[1] in LAYERS[: k + 1], path


def test_help_imports_nothing_heavy():
    script = "import sys, tradita.cli; print({'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_the_wheel_holds_the_whole_tree(tmp_path):
    leave = shutil.ignore_patterns(".*", "__pycache__", "*.egg-info", "build", "results")
    tree = shutil.copytree(ROOT, tmp_path / "tree", symlinks=True, ignore=leave)
    sources = {
        f"tradita/{path.relative_to(tree).as_posix().removeprefix('tradita/')}"
        for folder in ["tradita", *LAYERS]
        for path in (tree / folder).rglob("*")
        if path.is_file()
    }
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, tree]
    subprocess.run(command, check=True, capture_output=True)
    packed = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name for name in packed if ".dist-info" not in name} == sources
