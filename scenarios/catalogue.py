"""The built-in scenarios: the commented files beside this one."""

from pathlib import Path


def builtin_scenarios() -> dict[str, Path]:
    paths = sorted(Path(__file__).with_name("builtin").glob("*.toml"))
    return {path.stem: path for path in sorted(paths, key=lambda path: path.stem != "village")}
