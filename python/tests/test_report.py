"""The page of `photoz evaluate --report`, in headless Chromium."""

import io
import json
import os
import shutil

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from PIL import Image
from playwright.sync_api import sync_playwright

from mock_results import mock_results, with_bands, with_classes


@pytest.fixture(scope="module")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if not path:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])


@pytest.fixture
def show(browser, photoz, tmp_path):
    """Opens the report on a table, and returns the page with the JSON scores. The page may load nothing else."""
    context = browser.new_context(offline=True, viewport={"width": 1280, "height": 900})
    complaints = []

    def open_report(table, name="results.parquet"):
        pq.write_table(table, tmp_path / name)
        report = tmp_path / "report.html"
        scores = json.loads(photoz("evaluate", tmp_path / name, "--json", "--report", report).stdout)
        page = context.new_page()
        page.on("console", lambda message: complaints.append(message.text))
        page.on("request", lambda request: request.url == report.as_uri() or complaints.append(request.url))
        page.goto(report.as_uri())
        return page, scores

    yield open_report
    context.close()
    assert complaints == []


def test_shows_the_scores_and_every_figure(show):
    page, scores = show(mock_results(4000))
    assert page.locator(".cards .value").first.inner_text() == f"{scores['z_phot']['nmad']:.4f}"
    for figure in ("against", "residuals", "pit", "nz", "by-redshift", "by-magnitude"):
        box = page.locator(f"#{figure} svg").bounding_box()
        assert box["width"] > 400
        assert box["height"] > 300
    assert page.locator("#against image").evaluate("image => image.decode().then(() => true)")
    assert page.locator("#samples svg").count() == 12
    cells = [int(text.replace(",", "")) for text in page.locator("#confusion td").all_inner_texts()]
    assert cells == [n for row in scores["type_confusion"]["counts"] for n in row]
    assert "band_missing" in page.locator("#flags").inner_text()

    table = page.locator("details table").first
    assert not table.is_visible()
    page.locator("summary").first.click()
    assert table.locator("tbody tr").count() == len(scores["by_redshift"])


def test_perfect_estimates_fill_the_diagonal(show):
    table = mock_results(4000, curves=False).select(["z_phot"]).drop_null()
    page, _ = show(table.append_column("z_spec", table["z_phot"]))
    pixels = np.array(Image.open(io.BytesIO(page.locator("#against image").screenshot())).convert("RGB"), dtype=int)
    rows, columns = np.nonzero(np.ptp(pixels, axis=2) > 60)  # the coloured ones: lines and text are grey
    assert len(rows) > 500
    assert np.abs(columns / pixels.shape[1] + rows / pixels.shape[0] - 1).max() < 0.02


def test_fits_a_phone(show):
    page, _ = show(mock_results(500))
    page.set_viewport_size({"width": 375, "height": 700})
    assert page.evaluate("document.documentElement.scrollWidth") == 375


def test_without_truth(show):
    page, _ = show(mock_results(500).drop_columns(["z_spec", "sed_true"]))
    assert page.locator("#against, #pit, #scores, .verdict").count() == 0
    assert page.locator("#nz svg").is_visible()
    assert page.locator("#samples svg").count() == 12
    assert "no z_spec" in page.locator(".note").inner_text()


@pytest.mark.parametrize("rows", [0, 1, 3])
def test_very_few_rows(show, rows):
    page, _ = show(mock_results(100).slice(0, rows))
    assert f"{rows} rows" in page.locator("header").inner_text()
    assert "NaN" not in page.evaluate("document.body.innerHTML.replace(/base64,[^\"]*/g, '')")


def test_catalogue_text_stays_text(show):
    markup = "</svg></title><script>alert(1)</script><img src=x> \"'&amp;{{.}}"
    table = mock_results(200)
    for name in ("id", "sed_true", "photoz_model"):
        table = table.set_column(table.schema.get_field_index(name), name, pa.repeat(markup, len(table)))
    metadata = table.schema.metadata | {b"photoz.flags": json.dumps({markup: 1}), b"photoz.z_column": "<b>z"}
    page, _ = show(table.rename_columns({"z_spec": "<b>z"}).replace_schema_metadata(metadata), "<i>a&b.parquet")
    assert page.locator("script, img, b, i").count() == 0
    assert page.locator("h1").inner_text() == "<i>a&b.parquet"
    for place in ("header code", "#samples figcaption", "#confusion th", "#flags tbody th"):
        assert markup in page.locator(place).all_inner_texts()


def test_rubin_is_a_headline_for_its_bands_alone(show):
    page, scores = show(with_bands(mock_results(500), "ugrizy"))
    assert page.locator(".verdict").inner_text().endswith("pass" if scores["rubin"]["pass"] else "fail")
    page, _ = show(with_bands(mock_results(500), "ugriz"))
    assert page.locator(".verdict").count() == 0


def test_classes_and_weights(show):
    table = with_classes(mock_results(2000))
    page, scores = show(table)
    cells = [int(text.replace(",", "")) for text in page.locator("#class-confusion td").all_inner_texts()]
    assert cells == [n for row in scores["class_confusion"]["counts"][:3] for n in row]
    assert f"{scores['classes'][1]['z_phot']['nmad']:.4f}" in page.locator("#classes table").first.inner_text()
    assert f"{scores['by_z_phot'][2]['z_mean']['mean_bias']:+.4f}" in page.locator("#means").inner_text()

    page, scores = show(table.append_column("weight", table["mag_i"]))
    assert "weighted by weight" in page.locator("header").inner_text()
    weights = np.array(scores["class_confusion"]["weights"])
    assert page.locator("#class-confusion td").first.inner_text() == f"{weights[0, 0] / weights.sum():.2%}"
