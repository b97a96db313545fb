"""Bringing a folder in through a real browser."""

from playwright.sync_api import expect

from tests.pictures import picture, write_classes


def statistic(page, title):
    return page.locator(".stats div", has_text=title).locator("dd")


def test_a_chosen_folder_arrives_whole_despite_lost_batches(page, tmp_path):
    folder = write_classes(tmp_path / "Chosen 图像", 180, size=(32, 32))
    offsets = []

    def lose_a_batch_and_an_answer(route):
        offsets.append(int(route.request.url.rpartition("=")[2]))
        if len(offsets) == 3:
            route.fetch()
        route.abort() if len(offsets) in (1, 3) else route.continue_()

    page.route("**/send/*", lose_a_batch_and_an_answer)
    page.goto("/datasets/new/")
    page.set_input_files("#choose-folder", folder)
    expect(statistic(page, "Images")).to_have_text("540")
    expect(statistic(page, "Skipped")).to_have_text("0")
    expect(page.get_by_role("heading", level=1)).to_have_text("Chosen 图像")
    assert offsets[0] == offsets[1] == 0 < offsets[2] == offsets[3]


def test_a_dragged_folder_is_imported_and_its_images_relabelled(page, tmp_path):
    folder = write_classes(tmp_path / "Dragged", 105, size=(32, 32))  # folders are read by hundreds
    picture("down", 0, (32, 32)).save(folder / "spots" / "stray.bmp")
    page.goto("/datasets/new/")
    devtools = page.context.new_cdp_session(page)
    data = {"items": [], "files": [str(folder)], "dragOperationsMask": 1}
    for step in ("dragEnter", "dragOver", "drop"):
        devtools.send("Input.dispatchDragEvent", {"type": step, "x": 400, "y": 200, "data": data})
    expect(statistic(page, "Images")).to_have_text("316")

    page.get_by_role("link", name="See and edit all groups").click()
    expect(page.locator(".group").first).to_contain_text("Labels differ")
    page.get_by_label("Select Dragged/spots/stray.bmp").check()
    page.get_by_label("New class").fill("down")
    page.get_by_role("button", name="Relabel").click()
    expect(page.get_by_role("status")).to_contain_text("Relabelled 1 image as 'down'")
    expect(page.get_by_text("Labels differ", exact=True)).to_have_count(0)
