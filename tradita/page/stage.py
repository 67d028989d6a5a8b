"""The one owner of a tab's run.

The browser only sends commands. One thread takes them in order, steps the model between them, and
publishes what to show. Nothing else touches the model, so no order of clicks can race.
"""

import base64
import logging
import os
import re
import tempfile
import threading
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from queue import Empty, SimpleQueue
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from tradita.environment.simulation import Simulation
from tradita.language.support.errors import TraditaError, refuse_above
from tradita.page.charts import Pinned
from tradita.page.choices import YOURS, Case, Choice
from tradita.page.downloads import data_file, settings_file
from tradita.page.screen import PICTURES, TABS, Focus, Screen
from tradita.page.watching import Watched
from tradita.scenarios.scenario import FOR_A_BARE_FILE, Scenario
from tradita.wording import shown

MAX_UPLOAD = 10_000_000  # bytes
STRIDES = (1, 2, 5, 10, 50, 500)  # rounds in a step
_PACE = 0.2  # seconds from one frame to the next, at the least


class Shown(NamedTuple):
    """The page, in parts. Only a part that has changed is sent to the browser."""

    form: dict[str, Any]
    frame: dict[str, Any]
    download: dict[str, Any]
    model: Watched


class Stage:
    def __init__(self, scenarios: Mapping[str, Scenario]) -> None:
        self._scenarios = dict(scenarios)
        self._commands: SimpleQueue[Mapping[str, Any] | None] = SimpleQueue()
        self._uploads: tempfile.TemporaryDirectory | None = None
        self._refusals: dict[str, str] = {}  # by what was refused
        self._download: dict[str, Any] = {}
        self._pinned: Pinned | None = None
        self._last: Shown | None = None
        self._others: Simulation | None = None
        self._playing = self._walking = self._failed = False
        self._stride, self._done = 1, 0
        self._start(Choice.opening(scenarios, next(iter(scenarios))), afresh=True)

    def send(self, command: Mapping[str, Any]) -> None:
        self._commands.put(command)

    def open(self, publish: Callable[[Shown], None]) -> Callable[[], None]:
        """Start to take commands, and give the function that stops it."""
        threading.Thread(target=self._work, args=[publish], daemon=True).start()
        return lambda: self._commands.put(None)

    def _work(self, publish: Callable[[Shown], None]) -> None:
        due = 0.0
        while True:
            busy = self._playing or self._walking or self._others_are_behind
            try:
                command = self._commands.get(
                    timeout=max(due - time.monotonic(), 0) if busy else None
                )
            except Empty:
                due = time.monotonic() + _PACE
                self._attempt("The run", self._go_on)
            else:
                if command is None:
                    return self._uploads.cleanup() if self._uploads else None
                self.obey(command)
            if self._commands.empty():
                self._show(publish)

    def _show(self, publish: Callable[[Shown], None]) -> None:
        """If the page cannot be drawn, show the last one again, with the reason."""
        self._attempt("The page", self.shown)
        if last := self._last:
            now = last._replace(frame=last.frame | self._status)
            self._attempt("Sending the page", lambda: publish(now))

    @property
    def _status(self) -> dict[str, Any]:
        return {
            "done": self._done,
            "playing": self._playing,
            "walking": self._walking,
            "refusals": list(self._refusals.values()),
        }

    def obey(self, command: Mapping[str, Any]) -> None:
        name, values = command["name"], command.get("values", [])
        labels = {it.name: it.label for it in self._choice.controls}
        subject = (
            labels.get(values[0], "A setting")
            if name == "change"
            else _SUBJECTS.get(name, "The view")
        )
        self._attempt(subject, lambda: getattr(self, f"_do_{name}")(*values))
        self._done = command.get("number", self._done)

    def _attempt(self, subject: str, action: Callable[[], object]) -> None:
        """Whatever goes wrong is shown, and the page goes on taking commands."""
        try:
            action()
        except Exception as error:
            if not isinstance(error, TraditaError):
                logging.getLogger("tradita").exception("The page failed")
            self._refusals[subject] = f"{subject}: {self._without_paths(str(error))}"
            if subject in ("The run", "The page"):
                self._playing = self._walking = False
                self._others = None
                self._failed |= subject == "The run"
        else:
            if subject != "The run":
                self._refusals.pop(subject, None)

    def _without_paths(self, message: str) -> str:
        """A message starts with its scenario's file, which here the user never named."""
        message = re.sub(r"^.*?\.toml: ", "", message)
        return (
            re.sub(re.escape(self._uploads.name + os.sep) + r"\w+.", "", message)
            if self._uploads
            else message
        )

    def _start(self, choice: Choice, afresh: bool = False) -> None:
        model = Watched(choice.scenario, choice.plan)
        focus = Focus(model) if afresh else self._screen.focus
        self._choice, self._model, self._failed = choice, model, False
        self._screen: Screen = Screen(model, focus)
        self._refusals.pop("The run", None)
        had_others, self._others, self._walking = self._others is not None, None, False
        if afresh:
            self._pinned = None
            self._refusals.clear()
        elif had_others:
            self._attempt(_SUBJECTS["compare"], lambda: self._do_compare(True))

    @property
    def _can_step(self) -> bool:
        return self._model.running and not self._failed

    @property
    def _others_are_behind(self) -> bool:
        others = self._others
        return (
            others is not None
            and not others.finished
            and others.moment < self._model.simulation.moment
        )

    def _go_on(self) -> None:
        if self._playing:
            self._do_step(interruptible=True)
        if self._walking:
            self._screen.move = min(
                self._screen.move + 1 + self._screen.moves // 150, self._screen.moves
            )
            self._walking = self._screen.move < self._screen.moves
        due = time.monotonic() + _PACE
        while self._others and self._others_are_behind and time.monotonic() < due:
            self._others.step()

    def _do_step(self, interruptible: bool = False) -> None:
        for _ in range(self._stride):
            if self._can_step and not (interruptible and not self._commands.empty()):
                self._model.step()
        self._playing &= self._can_step

    def _do_play(self, playing: bool) -> None:
        self._playing = bool(playing) and self._can_step

    def _do_reset(self) -> None:
        self._playing = False
        self._refusals.clear()
        self._start(self._choice)

    def _do_stride(self, rounds: int) -> None:
        self._stride = rounds if rounds in STRIDES else 1

    def _do_scenario(self, name: str) -> None:
        self._start(Choice.opening(self._scenarios, name), afresh=True)

    def _do_case(self, label: str) -> None:
        """The seed stays, so that two cases can be compared on the same random numbers."""
        case = Case(self._scenarios, self._choice.case.name, label)
        changes = self._choice.changes
        seed = {"seed": changes["seed"]} if "seed" in changes and not case.sets_seed else {}
        self._start(Choice(case, seed))
        self._refusals.clear()

    def _do_change(self, name: str, text: str) -> None:
        self._start(Choice(self._choice.case, self._choice.changes | {name: text}))

    def _do_link(self, address: str) -> None:
        changes = dict(parse_qsl(address))
        name, case = changes.pop("scenario", self._choice.case.name), changes.pop("case", None)
        if name.endswith(YOURS) and name not in self._scenarios:
            raise TraditaError(f"it is for {name.removesuffix(YOURS)}. Open that file first")
        self._start(Choice(Case(self._scenarios, name, case), changes), afresh=True)

    def _do_upload(self, name: str, content: str) -> None:
        """Take a file as tableaux, and never as a scenario: that could name code to run."""
        refuse_above(MAX_UPLOAD, len(content) * 3 // 4 - 2, "bytes in a file for the page")
        self._uploads = self._uploads or tempfile.TemporaryDirectory()
        path = Path(tempfile.mkdtemp(dir=self._uploads.name), Path(name).name)
        path.write_bytes(base64.b64decode(content))
        scenarios = {path.name + YOURS: Scenario(language={"file": path}, **FOR_A_BARE_FILE)}
        self._start(Choice.opening(scenarios, path.name + YOURS), afresh=True)
        # It is listed first, and replaces an earlier file of the same name.
        self._scenarios = scenarios | self._scenarios | scenarios

    def _do_download(self, what: str) -> None:
        name, content = (data_file if what == "data" else settings_file)(self._model)
        number = self._download.get("number", 0) + 1
        self._download = {
            "name": name,
            "content": base64.b64encode(content).decode(),
            "number": number,
        }

    def _do_compare(self, wanted: bool) -> None:
        self._others = self._model.other_runs() if wanted else None
        self._show_outcome(wanted)

    def _do_pin(self, wanted: bool) -> None:
        self._pinned = self._screen.charts.pin(self._choice.in_words) if wanted else None
        self._show_outcome(wanted)

    def _show_outcome(self, wanted: bool) -> None:
        if wanted and self._screen.focus.left != "outcome":
            self._screen.focus.right = "outcome"

    def _do_look(self, where: str, what: str) -> None:
        allowed = {"left": PICTURES, "right": PICTURES, "tab": TABS}
        if where in ("node", "input") or what in allowed[where]:
            setattr(self._screen.focus, where, what)
        self._walking = False

    def _do_click(self, x: float, y: float) -> None:
        with suppress(KeyError):  # the click was on the graph of a run that has since been replaced
            self._do_look("node", str(self._screen.charts.node_near(x, y)))

    def _do_move(self, move: int) -> None:
        self._screen.move, self._walking = min(max(int(move), 0), self._screen.moves), False

    def _do_walk(self, walking: bool) -> None:
        if walking and self._screen.move >= self._screen.moves:
            self._screen.move = 0
        self._walking = bool(walking)

    def _do_another_walk(self) -> None:
        self._screen.walks += 1

    def shown(self) -> Shown:
        choice, model, screen, pinned = self._choice, self._model, self._screen, self._pinned
        form = {
            "scenarios": list(self._scenarios),
            "scenario": choice.case.name,
            "cases": choice.case.labels * (len(choice.case.labels) > 1),
            "case": choice.case_label,
            "controls": [
                {k: v for k, v in it._asdict().items() if k != "keys"} for it in choice.controls
            ],
            "address": choice.address,
            "question": model.settings.question or choice.case.name,
            "notes": list(map(self._without_paths, model.notes)),
            "agents": [
                (node, f"{it.role} at node {shown(node)}") for node, it in screen.seats.items()
            ],
            "inputs": [(word, shown(word)) for word in model.language.inputs],
            "pictures": PICTURES,
            "tabs": TABS,
            "strides": STRIDES,
            "largest_file": MAX_UPLOAD,
        }
        fits = pinned is not None and (pinned.measure, pinned.clock) == (
            model.measure,
            screen.charts.clock,
        )
        frame = {
            **vars(screen.focus),
            "node": str(screen.agent.node),
            "input": screen.input,
            **self._status,
            "finished": not self._can_step,
            "stride": self._stride,
            "comparing": self._others is not None,
            "pinned": pinned and pinned.name + " (not drawn, as its axes differ)" * (not fits),
            "clock": screen.clock(),
            "numbers": screen.numbers(),
            "images": screen.pictures(self._others, pinned if fits else None),
            "details": screen.details(),
        }
        self._last = Shown(form, frame, self._download, model)
        return self._last


_SUBJECTS = {
    **dict.fromkeys(["step", "play", "reset"], "The run"),
    "scenario": "Scenario",
    "case": "Case",
    "link": "This link",
    "upload": "Your file",
    "download": "Download",
    "compare": "Other runs",
}


def warm_up(scenarios: Mapping[str, Scenario]) -> None:
    """Show any mistake in the first scenario now, and compile what its page needs."""
    stage = Stage(scenarios)
    stage.obey({"name": "change", "values": ["utterances", "1"]})
    stage.obey({"name": "step"})
    stage.shown()
