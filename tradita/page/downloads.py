"""What can be downloaded of a watched run. Each function gives a file's name and its content."""

import io
import tempfile
import zipfile
from collections.abc import Mapping
from pathlib import Path

from tradita.page.watching import Watched
from tradita.scenarios.cells import Cell
from tradita.scenarios.running.runner import results_of
from tradita.scenarios.running.snapshot import snapshot
from tradita.scenarios.storage.folder import SCENARIO


def settings_file(model: Watched) -> tuple[str, bytes]:
    """Write the scenario, in a zip if it needs other files beside it."""
    files = snapshot(model.settings, [Cell({}, model.plan)])
    if any(name.startswith("inputs/") for name in files):
        return "scenario.zip", _zipped(files)
    return SCENARIO, files[SCENARIO]


def data_file(model: Watched) -> tuple[str, bytes]:
    """Zip a results folder of the rounds so far."""
    with tempfile.TemporaryDirectory() as name:
        results = results_of(model)
        results.manifest.name = model.settings.name
        results.save(folder := Path(name))
        paths = (path for path in folder.rglob("*") if path.is_file())
        files = {path.relative_to(folder).as_posix(): path.read_bytes() for path in paths}
    return "data.zip", _zipped(files)


def _zipped(files: Mapping[str, bytes]) -> bytes:
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return packed.getvalue()
