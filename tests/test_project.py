"""The shape of the project: its imports, its folders, and what the wheel holds."""

import ast
import subprocess
import sys
import zipfile
from collections import Counter
from itertools import count

import networkx as nx

from tests.helpers import ROOT, copy_of_the_project

LAYERS = ["language", "agents", "environment", "scenarios"]
# Each module's path within the package `tradita`.
MODULES = {
    path.relative_to(ROOT / "tradita" if folder == "tradita" else ROOT).with_suffix("").parts: path
    for folder in [*LAYERS, "tradita"]
    for path in (ROOT / folder).rglob("*.py")
    if path.resolve() == path and path.name != "__init__.py"
}


def nodes(path):
    return ast.walk(ast.parse(path.read_bytes()))


def imports():
    """Each module with each one that it imports, also inside a function or only for its types."""
    for module, path in MODULES.items():
        for node in nodes(path):
            for name in node.names if isinstance(node, ast.Import | ast.ImportFrom) else ():
                root, *parts = f"{getattr(node, 'module', '')}.{name.name}".strip(".").split(".")
                for target in tuple(parts), tuple(parts[:-1]):
                    if root == "tradita" and target in MODULES:
                        yield module, target


def test_imports_run_down_the_layers():
    height = {layer: k for k, layer in enumerate(LAYERS)}
    pairs = list(imports())
    assert len(pairs) > len(MODULES)
    for module, target in pairs:
        assert height.get(module[0], 4) >= height.get(target[0], 4), module


def test_imports_run_one_way_between_the_modules_and_folders_of_each_folder():
    graph = nx.DiGraph()
    for module, target in imports():
        depth = next(k for k in count(1) if module[:k] != target[:k])
        graph.add_edge(module[:depth], target[:depth])
    assert list(nx.simple_cycles(graph)) == []


def test_no_folder_has_more_than_twelve_modules():
    assert max(Counter(module[:-1] for module in MODULES).values()) <= 12


def test_no_module_uses_the_private_names_of_another():
    for path in MODULES.values():
        text, everything = path.read_text("utf-8"), list(nodes(path))
        used = {node.attr for node in everything if isinstance(node, ast.Attribute)}
        used |= {node.name for node in everything if isinstance(node, ast.alias)}
        for name in used - {"_asdict", "_replace", "_fields"}:  # a named tuple offers these
            if name.startswith("_") and not name.endswith("_"):
                marks = f"self.{name}", f"def {name}", f"    {name}: "
                assert any(mark in text for mark in marks), (path, name)


def test_help_imports_nothing_heavy():
    script = "import sys, tradita.cli; print({'numpy', 'numba', 'pandas'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True) == "set()\n"


def test_a_clone_without_symbolic_links_works_from_its_root(tmp_path):
    tree = copy_of_the_project(tmp_path / "tree")
    script = "import inspect, tradita; print(inspect.getfile(tradita.Community))"
    found = subprocess.check_output([sys.executable, "-c", script], cwd=tree, text=True)
    assert found.strip() == str(tree / "environment" / "community.py")


def test_the_wheel_holds_the_whole_tree(tmp_path):
    tree = copy_of_the_project(tmp_path / "tree")
    sources = {
        f"tradita/{path.relative_to(tree).as_posix().removeprefix('tradita/')}"
        for folder in ["tradita", *LAYERS]
        for path in (tree / folder).rglob("*")
        if path.is_file() and path.name not in LAYERS
    }
    command = [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, tree]
    subprocess.run(command, check=True, capture_output=True)
    packed = zipfile.ZipFile(next(tmp_path.glob("*.whl"))).namelist()
    assert {name for name in packed if ".dist-info" not in name} == sources
