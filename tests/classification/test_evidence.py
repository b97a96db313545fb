import numpy as np
import pytest
import torch
from PIL import Image

import classification
from classification import download
from classification.evidence import RASTER, find_evidence
from classification.features.objects import DetectedObjects
from classification.recipe_files import parse_recipe
from tests.pictures import picture, write_classes

GLCM = 'features.branches.glcm.descriptor.kind = "glcm"\nclassifier.kind = "logistic"\n'


def plate(seed, scratch_at=None):
    """A plain part, and perhaps a small rough patch whose corner is at (x, y)."""
    random = np.random.default_rng(seed)
    pixels = random.normal(128, 12, (84, 126))
    if scratch_at:
        x, y = scratch_at
        pixels[y : y + 14, x : x + 14] = random.uniform(0, 255, (14, 14))
    return Image.fromarray(pixels.astype("uint8"))


def strongest(evidence):
    """(x, y) as shares of the image."""
    rows, columns = np.nonzero(evidence.heat() > 0.9 * evidence.heat().max())
    return columns.mean() / RASTER, rows.mean() / RASTER


def test_the_evidence_lies_on_a_planted_defect(tmp_path):
    for seed in range(16):
        folder = tmp_path / "plates" / ("scratched" if seed % 2 else "good")
        folder.mkdir(parents=True, exist_ok=True)
        plate(seed, (6 * seed, 60 - 3 * seed) if seed % 2 else None).save(folder / f"{seed}.png")
    model = classification.train(tmp_path / "plates", parse_recipe(GLCM), split="all").model
    evidence = find_evidence(model, plate(99, (92, 12)))
    assert evidence.answer.label == "scratched"
    assert strongest(evidence) == pytest.approx((99 / 126, 19 / 84), abs=0.1)
    assert (evidence.objects, evidence.without_context) == (None, None)


def test_a_model_of_tiles_shows_the_tiles_that_gave_the_answer(tmp_path):
    images = write_classes(tmp_path / "patterns", 4)
    model = classification.train(images, parse_recipe(GLCM), tile=32, split="all").model
    image = picture("down", 50, (96, 32))
    image.paste(picture("spots", 50, (32, 32)))
    evidence = find_evidence(model, image)
    assert (evidence.method, evidence.answer.label) == ("tiles", "down")
    assert [support > 0.5 for _, support in evidence.support] == [False, True, True]


@pytest.fixture
def detector_of_colours(monkeypatch):
    """It sees a tomato in a red image, a leaf in a green one, and a table in all."""

    def detect(self, images, specs):
        colours = torch.tensor(np.array([np.mean(i.convert("RGB"), (0, 1)) for i in images]))
        seen = [colours[:, 0] > colours[:, 1], colours[:, 1] > colours[:, 0], colours[:, 0] >= 0]
        return [0.9 * torch.stack(seen, 1).float()] * len(specs)

    def fetch(source, revision, folder, runtime):
        download.save_file({"nothing": torch.zeros(1)}, folder / download.TENSORS)
        return ""

    monkeypatch.setattr(DetectedObjects, "transform_outputs", detect)
    monkeypatch.setattr(DetectedObjects, "names", lambda *_: ["tomato", "leaf", "table"])
    monkeypatch.setattr(download, "_fetch", fetch)


def test_objects_are_listed_with_what_they_changed(tmp_path, detector_of_colours):
    def tinted(seed, channel):
        pixels = np.array(plate(seed).convert("RGB"))
        pixels[0, 0, channel] += 1  # too little for the texture to tell
        return Image.fromarray(pixels)

    for seed in range(24):
        folder = tmp_path / "places" / ("kitchen", "garden")[seed % 2]
        folder.mkdir(parents=True, exist_ok=True)
        tinted(seed, seed % 2).save(folder / f"{seed}.png")
    recipe = parse_recipe(GLCM + 'context = { kind = "co-occurrence", weight = 1 }')
    model = classification.train(tmp_path / "places", recipe, split="all").model
    evidence = find_evidence(model, tinted(99, 0))
    effects = {seen.name: evidence.answer.probability - seen.without for seen in evidence.objects}
    assert evidence.answer.label == "kitchen"
    assert evidence.without_context.probability < evidence.answer.probability
    assert effects.keys() == {"tomato", "table"}
    assert effects["tomato"] > 0.1
    assert effects["table"] == pytest.approx(0, abs=0.01)
