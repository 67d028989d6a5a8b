"""Serve the page and open it in real Chromium. The tests use this too."""

import shutil
import socket
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from threading import Thread

from playwright.sync_api import Browser, Page, expect, sync_playwright

_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
expect.set_options(timeout=30_000)


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]


@contextmanager
def serving(source: str) -> Iterator[str]:
    """Run `tradita serve` on a free port, and give its address."""
    port = free_port()
    command = [sys.executable, "-m", "tradita", "serve", source, "--port", str(port), "--no-open"]
    with subprocess.Popen(
        command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True
    ) as server:
        try:
            assert server.stderr and any("Tradita is at" in line for line in server.stderr)
            Thread(target=sys.stderr.writelines, args=[server.stderr], daemon=True).start()
            yield f"http://127.0.0.1:{port}"
            server.terminate()
            server.wait(10)  # it must stop when it is told to, whatever its tabs are doing
        finally:
            server.kill()


@contextmanager
def chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)


def new_tab(browser: Browser, width: int = 1366) -> Page:
    return browser.new_page(viewport={"width": width, "height": 768})


def settled(page: Page) -> Page:
    """Wait until the page has answered all that it was asked."""
    expect(page.locator(".tradita")).to_have_attribute("data-waiting", "false")
    return page


def load(page: Page, address: str) -> Page:
    page.goto(address)
    return settled(page)
