"""The page, in real Chromium."""

import http.client
import shutil
import zipfile
from contextlib import contextmanager

import pytest

import tradita

pytest.importorskip("solara")
pytest.importorskip("playwright")
if not shutil.which("chromium"):
    pytest.skip("Chromium is not installed", allow_module_level=True)

from benchmarks.browser import chromium, expect, load, new_tab, select, serving

ODD = "input,output,frequency,<i>ʃ$,Max\n$ʃa$,<b>ʃa,3,1,\n$ʃa$,a,1,,1\n"


@pytest.fixture(scope="module")
def address(tmp_path_factory):
    file = tmp_path_factory.mktemp("page") / "odd.csv"
    file.write_text(ODD, "utf-8")
    with serving(str(file)) as served:
        yield served


@pytest.fixture
def tab(address):
    troubles = []

    def note_request(request):
        if not request.url.removeprefix("blob:").startswith((address, "data:")):
            troubles.append(request.url)

    def opened():
        page = new_tab(browser)
        page.on("pageerror", troubles.append)
        page.on("request", note_request)
        return load(page, address)

    with chromium() as browser:
        yield opened
    assert troubles == []


def press(page, button):
    page.get_by_role("button", name=button).click()


def type_in(page, label, value):
    page.get_by_label(label, exact=True).fill(value)
    page.keyboard.press("Enter")


@contextmanager
def new_settings(page):
    """They bring new buttons, and a click on the old ones in the moment between would be lost."""
    old = page.get_by_role("button", name="Step").element_handle()
    yield
    page.wait_for_function("button => !button.isConnected", arg=old)


def at_round(page, text):
    expect(page.locator(".clock")).to_contain_text(text, ignore_case=True)


def download(page, button, folder):
    with page.expect_download() as started:
        press(page, button)
    started.value.save_as(path := folder / started.value.suggested_filename)
    return path


def test_a_whole_lecture(tab, tmp_path):
    page = tab()
    with new_settings(page):
        select(page, "Scenario", "village")
    at_round(page, "round 0 of 60")
    pictures = [page.locator(f"img.{name}") for name in ("graph", "jsd", "ranks")]
    before = [picture.get_attribute("src") for picture in pictures]
    press(page, "Step")
    at_round(page, "round 1 ")
    for picture, old in zip(pictures, before, strict=True):
        expect(picture).not_to_have_attribute("src", old)
        expect(picture).to_have_js_property("naturalWidth", 650)
    for picture in pictures[:2]:
        expect(picture).to_be_in_viewport(ratio=1)
    at_round(tab(), "round 0 of 40")  # another tab has its own model

    type_in(page, "Plasticity", "-1")
    expect(page.get_by_text("Not changed")).to_contain_text("plasticity")
    press(page, "Reset")
    at_round(page, "round 0 ")
    with new_settings(page):
        type_in(page, "Rounds in each", "2")
    at_round(page, "round 0 of 2")
    with new_settings(page):
        type_in(page, "Generations", "2")
    at_round(page, "generation 1 of 2")
    with new_settings(page):
        select(page, "Update rule", "magri-2012")
    expect(page.locator(".v-select__selection", has_text="magri-2012")).to_be_visible()
    press(page, "▶")
    at_round(page, "generation 2 of 2, round 2")

    expect(page.locator(".last-update")).to_contain_text("she heard")
    expect(page.locator(".her-tableau")).to_contain_text("*!")
    page.get_by_label("Agent", exact=True).fill("teacher")
    page.get_by_role("option").first.click()
    expect(page.locator(".last-update")).to_contain_text("no update")
    page.get_by_role("tab", name="Forms across generations").click()
    expect(page.locator("img.shares")).to_be_visible()

    zipfile.ZipFile(download(page, "Data so far", tmp_path)).extractall(tmp_path / "data")
    again = tradita.run(download(page, "Settings", tmp_path))
    assert again.settings["children"]["rule"] == "magri-2012"
    assert again.agents.equals(tradita.Results.load(tmp_path / "data").agents)

    with new_settings(page):
        type_in(page, "Seed", "2")  # the run had ended, and its buttons were off
    at_round(page, "generation 1 of 2, round 0")
    press(page, "Step")
    at_round(page, "round 1 ")


def test_a_users_names_stay_text(tab):
    page = tab()
    expect(page.locator(".her-tableau")).to_contain_text("<i>ʃ$")
    expect(page.locator(".her-speech")).to_contain_text("<b>ʃa")
    select(page, "Teachers' speech", "hasty (3)")
    expect(page.get_by_text("needs a neighbourhood")).to_be_visible()
    press(page, "Step")
    at_round(page, "round 1 ")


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


def test_the_view_renders_outside_a_server():
    import ipywidgets
    import solara

    _, rendered = solara.render(tradita.view("village"), handle_error=False)
    assert len(rendered.find(ipywidgets.Image).widgets) == 3
    rendered.close()
