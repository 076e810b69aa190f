"""Reports in headless Chromium."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import pytest

from mirplug.testing import write_excerpts

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]


@pytest.fixture
def browser():
    if not (program := shutil.which("chromium") or shutil.which("chromium-browser")):
        assert not os.environ.get("CI"), "CI needs chromium"
        pytest.skip("needs chromium on the PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=[*QUIET, "--disable-quic"])


@pytest.mark.parametrize(
    ("recipe", "data"), [("composer_best", "scores"), ("blend_svm", "excerpts")]
)
def test_reports_work_offline_at_any_width(desk, browser, recipe, data):
    write_excerpts(Path("excerpts"))
    outcome = desk.run(recipe, data=data, out="run", overrides={"evaluation.folds": 2})
    outcome.model.predict(data, out="answers", jobs=1)
    for folder, width in [("run", 1280), ("run", 375), ("answers", 375)]:
        page = browser.new_page(viewport={"width": width, "height": 800}, offline=True)
        faults, requests = [], []
        page.on("console", lambda message, faults=faults: faults.append(message.text))
        page.on("pageerror", lambda error, faults=faults: faults.append(error))
        page.on("request", lambda request, requests=requests: requests.append(request.url))
        address = Path(folder, "report.html").absolute().as_uri()
        page.goto(address)

        page.locator("nav a").last.click()
        assert page.evaluate("scrollY") > 0
        assert not page.locator("pre").is_visible()
        page.get_by_text("Recipe", exact=True).click()
        assert recipe in page.locator("pre").inner_text()
        page.evaluate("document.querySelectorAll('details').forEach(d => d.open = true)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        with page.expect_download() as download:
            page.get_by_text("Save SVG").first.click()
        assert ElementTree.parse(download.value.path()).getroot().tag.endswith("svg")
        if data == "excerpts":
            assert (
                page.locator("audio").first.evaluate("async a => (await a.play(), a.duration)") > 1
            )

        assert not faults
        assert {url for url in requests if not url.startswith("data:")} == {address}
