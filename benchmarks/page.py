"""From a click on Step until the browser shows the new graph; the median of ten."""

import statistics
from collections.abc import Iterator

from benchmarks.browser import chromium, load, new_tab, serving
from benchmarks.community import town
from benchmarks.timing import Row, scenario_file

_STEP = """async () => {
    const source = () => document.querySelector("img.graph").src, before = source();
    const start = performance.now();
    [...document.querySelectorAll("button")].find(b => b.textContent.includes("Step")).click();
    while (source() == before) await new Promise(requestAnimationFrame);
    await document.querySelector("img.graph").decode();
    return (performance.now() - start) / 1000;
}"""


def _step_time(source: str) -> float:
    with serving(source) as address, chromium() as browser:
        page, times = load(new_tab(browser), address), []
        for _ in range(10):
            page.wait_for_timeout(500)
            times.append(page.evaluate(_STEP))
        return statistics.median(times)


def measure() -> Iterator[Row]:
    yield Row("`village`", f"{_step_time('village'):.2f} s")
    with scenario_file(town(1000, 200).settings(defaults=False)) as file:
        yield Row("1,000 agents", f"{_step_time(file):.2f} s")
