import shutil
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.live import inside
from tests.live.servers import wait_for
from tests.pictures import encoded, picture, write_classes

RECIPE = 'features.branches.glcm.descriptor.kind = "glcm"'
GIVE = """([kind, bytes]) => {
  const data = new DataTransfer();
  data.items.add(new File([new Uint8Array(bytes)], `${kind}.png`, { type: "image/png" }));
  document.dispatchEvent(kind === "paste"
    ? new ClipboardEvent(kind, { clipboardData: data })
    : new DragEvent(kind, { dataTransfer: data }));
}"""


@pytest.fixture(scope="module")
def model_url(site, tmp_path_factory):
    folder = write_classes(tmp_path_factory.mktemp("data") / "Cloth")
    job = site.call(inside.upload, Path(shutil.make_archive(folder, "zip", folder)))
    dataset = wait_for(lambda: site.call(inside.imported, job), "the import")
    experiment = site.call(inside.submit, dataset, RECIPE)
    return wait_for(lambda: site.call(inside.model_url, experiment), "the model")


def file(name, content):
    return {"name": name, "mimeType": "image/png", "buffer": content}


def test_chosen_dropped_and_pasted_images_are_classified_on_a_phone(page, model_url):
    page.set_viewport_size({"width": 360, "height": 740})
    page.goto(model_url)
    files = [file("one.png", encoded(picture("down", 100))), file("broken.png", b"words")]
    page.set_input_files("#classify input", files)
    for kind, pattern in [("drop", "spots"), ("paste", "across")]:
        page.evaluate(GIVE, [kind, list(encoded(picture(pattern, 100)))])
    expect(page.locator(".answer h2")).to_contain_text(["across", "spots", "down"])
    expect(page.locator(".answer").last).to_contain_text("Not an image in a known format")
    page.wait_for_function("document.querySelector('.similar img').naturalWidth > 0")
    assert page.evaluate("document.documentElement.scrollWidth") == 360


def test_an_answer_is_explained_and_corrected(page, model_url):
    page.goto(model_url)
    page.set_input_files("#classify input", file("two.png", encoded(picture("down", 101))))
    answer = page.locator(".answer", has_text="two.png")
    answer.get_by_role("button", name="Show why").click()
    expect(answer.locator("img.heat")).to_be_visible()
    answer.get_by_role("button", name="Correct it").click()
    answer.get_by_label("It is really").fill("spots")
    answer.get_by_role("button", name="Add to the data set").click()
    expect(answer).to_contain_text("It is now in Cloth v2 as spots")


def test_a_threshold_marks_the_answers_of_a_folder(page, model_url, tmp_path):
    page.goto(model_url)
    page.get_by_role("link", name="Review threshold").click()
    page.get_by_label("Review answers less sure than").fill("100")
    page.get_by_label("spots").check()
    expect(page.locator(".stats div", has_text="False rejects")).to_contain_text("100.0%")
    page.get_by_role("button", name="Save in the model").click()
    expect(page.get_by_role("status")).to_contain_text("Saved")
    page.get_by_role("link", name="Batches").click()
    page.set_input_files("#choose-folder", write_classes(tmp_path / "new", 2, first_seed=200))
    expect(page.get_by_role("link", name="For review 6")).to_be_visible()
    expect(page.locator(".stats")).to_contain_text("on 6 new images")
