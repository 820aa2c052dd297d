import shutil

import pytest
from gapbench.harness.report import write_report
from playwright.sync_api import expect, sync_playwright
from report.made_up_race import ODD_NAME, Race, path, sample

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="the report's browser test needs chromium on PATH")


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    race = Race(directory := tmp_path_factory.mktemp("race"), tolerances=[1e-6])
    for n in (10, 100):
        about = {"problem": f"grid:{n}", "n": n, "peak_memory": 10**7}
        for repeat, pace in enumerate([1, 1.1, 0.9]):
            race.add("steady", [sample(pace, 1e-1), sample(4 * pace, 1e-7)], repeat=repeat, **about)
        race.add(ODD_NAME, [sample(2, 1e-4, 1e-7), sample(30, 1e-5, 1e-9)], "timeout", **about)
        race.add("broken", [], "error", message="oops", **about)
    race.add("steady", problem="path", coefficients=[(2, 7, 0.9)], **path(3, [0, 0, 0], [0, 0, 0]))
    race.store.close()
    return write_report(directory, figure_limit=0)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, report):
    """The report, offline. Any request or console message fails the test."""
    page, noise = browser.new_page(offline=True), []
    for event in ("console", "pageerror"):
        page.on(event, lambda message: noise.append(message))
    page.on("request", lambda request: request.url == report.as_uri() or noise.append(request.url))
    page.goto(report.as_uri())
    yield page
    page.close()
    assert noise == []


def drawn(plot):
    plot.scroll_into_view_if_needed()
    expect(plot.locator(".trace").first).to_be_attached()
    return plot


def test_switching_tolerance_and_measure_changes_the_winner(page):
    best = page.locator(".view:visible .best").first
    expect(best).to_have_text("4 s")
    for view in ("gap 1e-3", "suboptimality 1e-6"):
        page.check(f"[value='{view}']")
        expect(best).to_have_text("2 s")
        expect(page.locator(".view:visible .lead")).to_contain_text(f"{ODD_NAME} is the fastest on 2 of 3")
        drawn(page.locator(".view:visible .plot").first)


def test_toggles_and_the_work_axis(page):
    plot = drawn(page.locator("#case0 .plot").first)
    expect(plot.locator(".trace")).to_have_count(4)
    page.get_by_label("steady").uncheck()
    expect(plot.locator(".trace")).to_have_count(1)
    page.select_option("[name=against]", "work")
    expect(plot.locator(".xtitle")).to_have_text("work (epochs)")
    assert plot.evaluate("plot => plot.data[0].x") == [20, 300]


def test_hover_shows_the_name_as_text_and_a_drag_zooms(page):
    plot = drawn(page.locator("#case0 .plot").first)
    plot.locator(".trace").last.locator(".point").last.hover(force=True)
    expect(plot.locator(".hovertext")).to_contain_text(ODD_NAME)
    span = "plot => plot.layout.xaxis.range[1] - plot.layout.xaxis.range[0]"
    before, box = plot.evaluate(span), plot.locator(".nsewdrag").bounding_box()
    page.mouse.move(box["x"] + 20, box["y"] + 20)
    page.mouse.down()
    page.mouse.move(box["x"] + 100, box["y"] + 100, steps=3)
    page.mouse.up()
    assert plot.evaluate(span) < before / 2


def test_every_chart_draws_on_a_phone_once_it_is_near(page):
    page.set_viewport_size({"width": 390, "height": 800})
    expect(page.locator("#case2 .trace")).to_have_count(0)
    expect(page.locator(".view:visible .sweeps")).to_contain_text("Time against n")
    for plot in page.locator(".plot:visible").all():
        drawn(plot)
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
