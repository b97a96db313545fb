"""Every block gives on a GPU what it gives on the CPU. These need no network and no Django."""

import numpy as np
import pytest
import torch

import classification
from classification import devices
from tests.contract import AWKWARD
from tests.pictures import PATTERNS, picture
from tests.recipes import every_block, recipe_around

pytestmark = [
    pytest.mark.cuda,
    pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no GPU"),
    pytest.mark.usefixtures("tiny_hub"),
    pytest.mark.parametrize("entry", every_block().values(), ids=every_block()),
]
IMAGES = [picture(pattern, seed) for pattern in PATTERNS for seed in range(100, 108)]
SAME_MODEL = 0.05  # the most that one probability may differ by
SAME_RECIPE = 0.15  # the most that accuracy may differ by: rounding sends two fits different ways


def probabilities(model, images):
    answers = model.predict(images)
    return np.array([[each.probabilities[label] for label in model.classes] for each in answers])


def train(entry, folder, device):
    return classification.train(folder, recipe_around(entry), split="holdout:0.25", device=device)


@pytest.fixture
def full_precision(monkeypatch):
    """The tiny networks have barely learnt, so rounding would outweigh their features."""
    monkeypatch.setattr(torch.cuda, "get_device_capability", lambda _=None: (7, 0))
    monkeypatch.setattr(torch.cpu, "_is_avx512_bf16_supported", lambda: False)
    devices.fast_dtype.cache_clear()
    with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
        yield
    devices.fast_dtype.cache_clear()


@pytest.mark.usefixtures("full_precision")
def test_one_model_answers_alike_on_both(entry, image_folder):
    path = train(entry, image_folder, "cuda").outcome.model
    on_cpu, on_gpu = (classification.load(path, device=name) for name in ("cpu", "cuda"))
    assert np.isfinite(probabilities(on_gpu, AWKWARD)).all()
    np.testing.assert_allclose(
        probabilities(on_gpu, IMAGES), probabilities(on_cpu, IMAGES), atol=SAME_MODEL
    )


def test_one_recipe_learns_alike_on_both(entry, image_folder, tmp_path, monkeypatch):
    truth, scores = np.repeat(range(len(PATTERNS)), len(IMAGES) // len(PATTERNS)), []
    for device in ("cpu", "cuda:0"):
        monkeypatch.setenv("SIGHTBENCH_HOME", str(tmp_path / device))
        run = train(entry, image_folder, device)
        assert run.result.device == devices.describe_device(device)
        scores.append(np.mean(probabilities(run.model, IMAGES).argmax(1) == truth))
    assert scores[1] == pytest.approx(scores[0], abs=SAME_RECIPE)
