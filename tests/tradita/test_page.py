"""The page, in real Chromium."""

import http.client
import json
import os
import random
import shutil
import subprocess
import sys
import time
import zipfile

import pytest

import tradita

pytest.importorskip("solara")
pytest.importorskip("playwright")
if not shutil.which("chromium"):
    pytest.skip("Chromium is not installed", allow_module_level=True)

from benchmarks.browser import chromium, expect, free_port, load, new_tab, serving, settled

ODD = "input,output,frequency,<i>ʃ$,Max\n$ʃa$,<b>ʃa,3,1,\n$ʃa$,a,1,,1\n"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "odd.csv"
    file.write_text(ODD, "utf-8")
    with serving(str(file)) as served:
        yield served


@pytest.fixture(scope="module")
def browser():
    with chromium() as opened:
        yield opened


@pytest.fixture
def tab(address, browser):
    troubles, pages = [], []

    def note_request(request):
        if not request.url.removeprefix("blob:").startswith((address, "data:")):
            troubles.append(request.url)

    def opened(link="", width=1366):
        pages.append(page := new_tab(browser, width))
        page.on("pageerror", troubles.append)
        page.on("request", note_request)
        return load(page, f"{address}/#{link}")

    yield opened
    for page in pages:
        page.close()
    assert troubles == []


def press(page, button):
    page.get_by_role("button", name=button).first.click()


def field(page, label):
    return page.get_by_label(label, exact=True)


def type_in(page, label, value, then="Enter"):
    field(page, label).fill(value)
    page.keyboard.press(then)


def at_round(page, text):
    expect(page.locator(".clock")).to_contain_text(text, ignore_case=True)


def download(page, button, folder):
    with page.expect_download() as started:
        press(page, button)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def assert_as_on_the_command_line(page, folder):
    zipfile.ZipFile(download(page, "Save data", folder)).extractall(folder / "data")
    again = tradita.run(download(page, "Save settings", folder))
    assert again.agents.equals(tradita.Results.load(folder / "data").agents)
    return again


def test_a_whole_lecture(tab, tmp_path):
    page = tab("scenario=village")
    at_round(page, "round 0 of 60")
    pictures = [page.locator(f"img.{name}") for name in ("graph", "outcome", "ranks")]
    before = [picture.get_attribute("src") for picture in pictures]
    press(page, "Step")
    at_round(page, "round 1 ")
    for picture, old in zip(pictures, before, strict=True):
        expect(picture).not_to_have_attribute("src", old)
    for picture in pictures[:2]:
        expect(picture).to_be_in_viewport(ratio=1)
    at_round(tab(), "round 0 of 40")  # another tab has its own model
    expect(page.locator(".last-update")).to_contain_text("would have said")
    expect(page.locator(".own-tableau")).to_contain_text("*!")
    pictures[0].click(position={"x": 20, "y": 20})
    expect(field(page, "Agent")).not_to_have_value("0")

    press(page, "One annealing walk")
    expect(page.locator(".walk")).to_contain_text("The walker starts")
    page.get_by_role("button", name="Walk", exact=True).click()
    expect(page.locator(".walk")).to_contain_text("the walk ends here")

    press(page, "Pin this run")
    press(page, "Show other runs")
    type_in(page, "Rounds in each", "2", then="Tab")
    page.keyboard.type("50")  # into the next field, before the page has answered
    press(page, "Play")  # and straight on, without Enter
    at_round(page, "round 2 of 2: finished")
    again = assert_as_on_the_command_line(page, tmp_path)
    assert again.settings["utterances"] == 50

    field(page, "Seed").fill("2")  # a finished run starts again
    press(page, "Step")
    at_round(page, "round 1 of 2")


def test_a_finished_run_stays_finished(tab, tmp_path):
    page = tab("scenario=village&rounds=12&utterances=20")
    field(page, "Rounds in a step").select_option("5")
    press(page, "Play")
    at_round(page, "round 12 of 12: finished")
    press(page, "Step")
    press(page, "Play")
    at_round(settled(page), "round 12 of 12: finished")
    assert_as_on_the_command_line(page, tmp_path)


def test_no_order_of_clicks_and_edits_upsets_a_playing_run(tab, tmp_path):
    page, rng = tab("scenario=village&rounds=40&utterances=20&children.1.count=6"), random.Random(1)
    wanted = {}

    def edit():
        label, values = rng.choice(
            [("Plasticity", ["0.5", "1", "0.2"]), ("Seed", "234"), ("Children", "567")]
        )
        wanted[label] = rng.choice(values)
        type_in(page, label, wanted[label], rng.choice(["Enter", "Tab"]))

    def choose_rule():
        wanted["Update rule"] = rng.choice(["magri-2012", "edcd", "boersma"])
        field(page, "Update rule").select_option(wanted["Update rule"])

    buttons = ["Step", "Reset", "The forms", "The community", "other runs"]
    for _ in range(50):
        rng.choice(
            [edit, choose_rule, lambda: press(page, rng.choice(buttons))]
            + [page.locator("button.main").click] * 2
        )()
        page.wait_for_timeout(rng.choice([0, 0, 30, 250]))
    press(page, "Reset")
    settled(page).wait_for_timeout(700)
    assert page.locator(".clock").inner_text() == "Round 0 of 40"
    assert {label: field(page, label).input_value() for label in wanted} == wanted
    expect(page.get_by_role("alert")).to_have_count(0)

    press(page, "Play")
    at_round(page, "round 2")
    field(page, "Update rule").select_option("magri-2009")  # it starts again, and plays on
    press(settled(page), "Pause")
    paused = settled(page).locator(".clock").inner_text()
    page.wait_for_timeout(700)
    assert page.locator(".clock").inner_text() == paused
    field(page, "Rounds in a step").select_option("50")
    press(page, "Step")
    at_round(page, "round 40 of 40")
    assert (
        assert_as_on_the_command_line(page, tmp_path).settings["children"]["rule"] == "magri-2009"
    )


def test_settings_outlast_a_reload_and_a_refusal_does_not_outlast_reset(tab):
    page = tab("scenario=village")
    type_in(page, "Plasticity", ".5")
    type_in(page, "Evaluation noise", "-1")
    expect(alert := page.get_by_role("alert")).to_be_in_viewport()
    assert alert.inner_text().startswith("Evaluation noise: ") and os.sep not in alert.inner_text()
    expect(field(page, "Evaluation noise")).to_have_value("2")
    press(page, "Reset")
    expect(alert).to_have_count(0)
    page.reload()
    expect(field(page, "Plasticity")).to_have_value("0.5")
    expect(field(page, "Scenario")).to_have_value("village")


def test_a_narrow_window(tab):
    page = tab("scenario=village", width=390)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    for name in "graph", "outcome":
        assert 340 < page.locator(f"img.{name}").bounding_box()["width"] <= 390
    expect(page.locator("img.graph")).to_be_in_viewport(ratio=1)
    press(page, "Settings ↓")
    expect(field(page, "Scenario")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Step")).to_be_in_viewport()
    press(page, "Step")
    at_round(page, "round 1 ")


def test_a_file_is_opened_from_the_page_and_its_names_stay_text(tab, tmp_path):
    page = tab("scenario=village")
    (tmp_path / "mine.csv").write_text(ODD, "utf-8")
    page.locator("input[type=file]").set_input_files(tmp_path / "mine.csv")
    expect(field(page, "Scenario")).to_have_value("mine.csv (yours)")
    expect(page.locator(".own-tableau")).to_contain_text("<i>ʃ$")
    expect(page.locator(".own-speech")).to_contain_text("<b>ʃa")
    assert "hasty" not in field(page, "Children's speech").inner_text()
    field(page, "Neighbourhood").select_option("all-pairs")
    field(page, "Children's speech").select_option("hasty (3)")
    press(page, "Step")
    at_round(page, "round 1 ")
    expect(page.get_by_role("alert")).to_have_count(0)
    zipfile.ZipFile(download(page, "Save settings", tmp_path)).extractall(tmp_path / "saved")
    assert tradita.Community(tmp_path / "saved").agent_at(1).t_step == 3


def test_other_sites_cannot_reach_the_page(address):
    def status(path, **headers):
        connection = http.client.HTTPConnection(address.removeprefix("http://"))
        connection.request("GET", path, headers=headers)
        return connection.getresponse().status

    socket = {
        "Upgrade": "websocket",
        "Connection": "Upgrade",
        "Sec-WebSocket-Version": "13",
        "Sec-WebSocket-Key": "A" * 22 + "==",
    }
    assert status("/") == 200
    assert status("/", Host="elsewhere.example") == 400
    assert (
        status("/jupyter/api/kernels/x/channels", Origin="http://elsewhere.example", **socket)
        == 403
    )


def test_the_view_works_in_jupyter_with_a_component_of_mesas(browser, tmp_path):
    pytest.importorskip("jupyterlab")
    code = (
        "import tradita\nfrom mesa.visualization import make_plot_component\n"
        "tradita.view('village', [make_plot_component('mean_jsd')])"
    )
    cell = {
        "cell_type": "code",
        "source": code,
        "metadata": {},
        "outputs": [],
        "execution_count": None,
    }
    kernel = {"kernelspec": {"name": "python3", "display_name": "Python 3"}}
    notebook = {"cells": [cell], "metadata": kernel, "nbformat": 4, "nbformat_minor": 4}
    (tmp_path / "it.ipynb").write_text(json.dumps(notebook))
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    port, token = free_port(), os.urandom(8).hex()
    command = [
        *(sys.executable, "-m", "jupyterlab", "--no-browser", "--allow-root", "--ip=127.0.0.1"),
        *(f"--port={port}", f"--IdentityProvider.token={token}", "--LabApp.news_url=None"),
        "--LabApp.extension_manager=readonly",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
    ]
    with subprocess.Popen(
        command, cwd=tmp_path, env=os.environ | own, stderr=subprocess.DEVNULL
    ) as lab:
        try:
            while not list((tmp_path / "RUNTIME").glob("jpserver-*.json")) and lab.poll() is None:
                time.sleep(0.2)
            page = new_tab(browser)
            page.goto(f"http://127.0.0.1:{port}/doc/tree/it.ipynb?token={token}")
            expect(page.get_by_text("(ipykernel) | Idle")).to_be_attached()
            page.wait_for_timeout(1000)  # JupyterLab says so before it takes a cell
            page.locator(".jp-Cell .cm-content").first.click()
            page.keyboard.press("Control+Enter")
            expect(page.locator(".clock")).to_have_text("Round 0 of 60", timeout=60_000)
            plot = page.locator(".jp-OutputArea img:not(.tradita img)")
            before = plot.get_attribute("src")
            type_in(page, "Rounds in each", "3")
            page.locator("button.main").click()
            at_round(page, "round 3 of 3: finished")
            expect(plot).not_to_have_attribute("src", before)
            assert "scenario=" not in page.url
            page.close()
        finally:
            lab.terminate()
