import shutil
from xml.etree import ElementTree

import pytest

from gazeforage.evaluation import compare

NAME = "_<b>$a^$ & 猫</b>"
OBSERVER = "<script>document.title='x'</script>"


@pytest.fixture
def result(scanpaths, dataset_folder):
    human = scanpaths(images=2).astype({"observer": str}).replace({"observer": {"1": OBSERVER}})
    human.to_csv(path := dataset_folder / "<i>people.csv", index=False)
    return compare({NAME: scanpaths(1, images=2)}, path, ppd=12, images=dataset_folder / "images")


def test_the_page_in_a_browser(result, tmp_path):
    driver = pytest.importorskip("playwright.sync_api")
    program = shutil.which("chromium") or shutil.which("google-chrome") or pytest.skip("no browser")
    result.save_report(tmp_path / "report.html")
    requests, errors = [], []
    with driver.sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.set_viewport_size({"width": 400, "height": 800})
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


def test_figures_as_pdf_and_inputs_kept(result, tmp_path):
    files = result.save_figures(tmp_path / "figures", "pdf")
    assert " ".join(file.stem for file in files) == "ranking histograms ecdfs tail polar scanpaths"
    assert all(file.read_bytes().startswith(b"%PDF") for file in files)
    with pytest.raises(ValueError, match="is an input"):
        result.save_report(result.inputs[0])
