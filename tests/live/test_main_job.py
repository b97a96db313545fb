"""A new user's first minutes, in a real browser and against real workers."""

import re

from PIL import Image
from playwright.sync_api import expect

from tests.live.installation import Site
from tests.pictures import encoded
from webapp.datasets import demo


def test_from_the_first_link_to_a_classified_image(blank_page, tmp_path):
    with Site(tmp_path / "site") as site:
        page = blank_page(site.serve())
        set_password(page, site.first_link())
        browse_the_demo(page)
        watch_and_cancel_a_long_run(page)
        train_texture(page)
        read_the_scores(page)
        classify(page, demo.write(tmp_path))


def set_password(page, link):
    page.goto(link)
    for box in page.locator("input[type=password]").all():
        box.fill("a long first password")
    page.get_by_role("button", name="Set password").click()


def browse_the_demo(page):
    page.get_by_role("button", name="Try the demo data set").click()
    page.get_by_role("link", name="Browse the images").click()
    expect(page.locator(".gallery img").first).to_have_js_property("naturalWidth", demo.TILE)
    page.get_by_role("link", name="Train a model").click()
    expect(page.get_by_role("radio", name=re.compile("^Auto"))).to_be_checked()


def watch_and_cancel_a_long_run(page):
    page.get_by_text("Published methods").click()
    page.locator("[name=recipe][value=cnn7]").check()
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("heading", name="Training Running")).to_be_visible()
    page.get_by_role("button", name="Cancel").click()
    expect(page.get_by_text("It was cancelled.")).to_be_visible()


def train_texture(page):
    page.get_by_role("link", name="Experiments").click()
    page.get_by_role("link", name="New experiment").click()
    page.get_by_text("Published methods").click()
    page.locator("[name=recipe][value=texture]").check()
    page.get_by_label("Which images to test on").select_option("per-class")
    page.get_by_label("Training images a class").fill("64")
    expect(page.locator("#preview")).to_contain_text("too few images for per-class:64")
    page.get_by_label("Training images a class").fill("40")
    expect(page.locator("#preview")).to_contain_text("learns from 240 images, and is tested on 144")
    page.get_by_label("Name", exact=True).fill("First try")
    page.get_by_role("button", name="Train").click()
    expect(page.get_by_role("heading", name="Confusion matrix")).to_be_visible()

    page.get_by_role("link", name="Jobs").click()
    for stage in ("Extraction", "Selection", "Training"):
        expect(page.get_by_role("heading", name=f"{stage} Done")).to_be_visible()


def read_the_scores(page):
    page.get_by_role("link", name="Experiments").click()
    row = page.get_by_role("row").filter(has_text="First try")
    assert float(row.locator(".lead a").inner_text()) > 90
    row.get_by_role("link", name="First try").click()
    expect(page.locator(".matrix .right")).to_have_count(len(demo.PHOTOS))
    expect(page.get_by_role("row").filter(has_text="brick").first).to_contain_text("24")


def classify(page, photos):
    brick = next(photo for photo in photos if photo.name.startswith("brick"))
    piece = Image.open(brick.path).crop((100, 100, 100 + demo.TILE, 100 + demo.TILE))
    page.get_by_role("link", name="Classify an image").click()
    page.wait_for_load_state()
    file = {"name": "piece.png", "mimeType": "image/png", "buffer": encoded(piece)}
    page.locator("#classify input[type=file]").set_input_files(file)
    expect(page.locator(".answer .ranking li").first).to_contain_text(re.compile(r"brick.*%"))
