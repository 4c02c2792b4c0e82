import shutil
from xml.etree import ElementTree

import pandas as pd
import pytest

from gazeforage.evaluation import compare
from gazeforage.evaluation.report.figures import style

NAME = "_<b>$a^$ & 猫</b>"
OBSERVER = "<script>document.title='x'</script>"


@pytest.fixture
def result(scanpaths, dataset_folder):
    human = scanpaths(images=2).astype({"observer": str}).replace({"observer": {"1": OBSERVER}})
    human.to_csv(path := dataset_folder / "<i>people.csv", index=False)
    return compare({NAME: scanpaths(1, images=2)}, path, ppd=12, images=dataset_folder / "images")


@pytest.fixture
def browser():
    driver = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no browser")
    with driver.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


def test_the_page_in_a_browser(result, browser, tmp_path):
    result.save_report(tmp_path / "report.html")
    requests, errors = [], []
    with browser.new_page(offline=True, viewport={"width": 400, "height": 800}) as page:
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.goto((tmp_path / "report.html").as_uri())
        assert page.inner_text("h1") == page.title() == f"{NAME} against <i>people"
        assert OBSERVER in page.inner_text("#observers")
        assert page.locator("script, i, h1 b").count() == 0
        assert f"D = {result['amplitude']['ks_distance']:.3f}" in page.inner_text(".verdict")
        assert page.evaluate("[...document.images].map(i => i.naturalWidth > 0)") == [True] * 6
        assert page.evaluate("document.documentElement.scrollWidth") <= 400
        with page.expect_download() as download:
            page.get_by_text("Save as SVG").first.click()
        assert NAME in "".join(ElementTree.parse(download.value.path()).getroot().itertext())
    assert [url for url in requests if not url.startswith("data:")] == [page.url]
    assert not errors


def test_seven_models_with_groups_and_regions_fit_a_narrow_page(scanpaths, browser, tmp_path):
    def table(seed):
        rows = scanpaths(seed, images=2, observers=6, spread=30 + 5 * seed)
        return rows.assign(group=rows["observer"].gt(3).map({True: NAME, False: "controls"}))

    models = {f"a_long_name_of_model_number_{n}": table(n) for n in range(1, 7)}
    regions = pd.DataFrame([{"region": OBSERVER, "x": 0, "y": 0, "w": 200, "h": 300}])
    result = compare(models | {"human": table(7)}, table(0), ppd=12, by="group", regions=regions)
    result.save_report(tmp_path / "report.html")
    colours = {line["color"] for line in style.styles(result.results).values()}
    assert len(colours) == 9
    with browser.new_page(offline=True, viewport={"width": 400, "height": 800}) as page:
        page.goto((tmp_path / "report.html").as_uri())
        assert page.locator("h1 + figure img.ranking").count() == 1
        assert (
            page.locator("h1 + figure + .verdict").count() == page.locator(".verdict").count() == 1
        )
        assert page.locator("script, td b, th b").count() == 0
        assert "human (model)" in page.inner_text("table")
        page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
        hidden = page.locator("html, .scroll").evaluate_all(
            "all => all.map(e => e.scrollWidth - e.clientWidth)"
        )
        assert set(hidden) == {0}
        shown = page.evaluate("[...document.images].map(image => image.className)")
        assert {"levels", "regions", "transitions"} <= set(shown)


def test_figures_as_pdf_and_inputs_kept(result, tmp_path):
    files = result.save_figures(tmp_path / "figures", "pdf")
    assert " ".join(file.stem for file in files) == "ranking histograms ecdfs tail polar scanpaths"
    assert all(file.read_bytes().startswith(b"%PDF") for file in files)
    with pytest.raises(ValueError, match="is an input"):
        result.save_report(result.inputs[0], force=True)
