"""Sweeps, tables and the feature config builder, in a real browser."""

import re
import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.live import inside
from tests.live.servers import wait_for
from tests.pictures import picture


@pytest.fixture
def dataset(site, image_folder, request):
    """Named after the test. Six of its images of spots are labelled as stripes."""
    for seed in range(100, 106):
        picture("spots", seed).save(image_folder / "across" / f"wrong-{seed}.png")
    archive = shutil.make_archive(image_folder.with_name(request.node.name), "zip", image_folder)
    job = site.call(inside.upload, Path(archive))
    wait_for(lambda: site.call(inside.imported, job), "the import")


def test_a_sweep_is_pivoted_compared_and_drilled_into(page, dataset):
    page.goto("/experiments/sweeps/new/")
    page.locator("[name=recipe][value=spatial-pact]").check()
    page.get_by_role("button", name="descriptor.levels").click()
    page.keyboard.type("1\nencoder.components = 4, 8")
    page.get_by_label("Which images to test on").select_option("kfold")
    page.get_by_label("Folds").fill("2")
    page.get_by_label("Repeats").fill("2")
    expect(page.locator("#preview")).to_contain_text("8 runs")
    page.get_by_role("button", name="Start the sweep").click()
    expect(page.get_by_text("8 done")).to_be_visible()
    ranking = page.url

    page.get_by_label("Pivot: columns").select_option("encoder.components")
    expect(page.get_by_role("columnheader", name="encoder.components = 8")).to_be_visible()
    expect(page.locator("td.lead")).to_contain_text(["n = 2"] * 4)
    page.get_by_text("Export").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="LaTeX").click()
    assert "encoder.components = 4 & encoder.components = 8" in download.value.path().read_text()

    page.goto(ranking)
    page.get_by_role("link", name="Features").click()
    expect(page.locator("tbody tr").first).to_contain_text("168")  # 21 cells × 8 components
    page.get_by_role("checkbox").first.check()
    page.get_by_role("checkbox").last.check()
    page.get_by_role("button", name="Compare").click()
    expect(page.locator(".verdict")).to_contain_text(re.compile("leads|beats|the same"))

    page.locator("td.lead a").first.click()
    cell = page.locator(".matrix .wrong").first
    count = int(cell.inner_text())
    cell.click()
    expect(page.locator(".gallery img")).to_have_count(count)
    page.locator(".gallery").get_by_role("checkbox").first.check()
    page.get_by_role("button", name="Relabel ticked images").click()
    expect(page.locator(".gallery .now")).to_have_count(1)


def test_a_feature_config_is_built_from_the_blocks_and_trained(page, dataset):
    page.goto("/experiments/features/new/")
    first, second = (page.get_by_role("region", name=f"Branch {n}") for n in (1, 2))
    first.get_by_label("Descriptor").select_option("v1")
    expect(first.get_by_label("Encoder")).to_have_value("words")
    first.get_by_label("Words", exact=True).fill("7")
    first.get_by_label("Levels").fill("1")
    page.get_by_role("button", name="Add a branch").click()
    second.get_by_label("Descriptor").select_option("gmrf")
    second.get_by_label("Order").fill("9")
    page.get_by_label("Name", exact=True).fill("Words and fields")
    page.get_by_role("button", name="Save").click()
    expect(second).to_contain_text("less than or equal to 5")
    second.get_by_label("Order").fill("1")
    page.get_by_role("button", name="Save").click()

    page.locator(".config:target").get_by_role("link", name="Train with it").click()
    page.get_by_label("Classifier", exact=True).select_option("knn")
    page.get_by_label("Neighbours").fill("2")
    page.get_by_label("Which images to test on").select_option("holdout")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_text("10 features")).to_be_visible()  # 7 words, 2 weights and a variance
    page.get_by_role("link", name="Recipe").click()
    expect(page.locator("pre")).to_contain_text("neighbours = 2")
