import cv2
import numpy as np
import pytest
import torch
from skimage.feature import graycomatrix, graycoprops

from classification.blocks.descriptors import Glcm
from classification.features import glcm
from tests.pictures import picture

ANGLES = np.radians([0, 135, 90, 45])  # scikit-image's angles turn clockwise


@pytest.mark.parametrize("levels", [7, 16, 64])
def test_features_agree_with_scikit_image(runtime, levels):
    image = picture("spots", 0, (61, 40))
    grey = cv2.equalizeHist(np.asarray(image)).astype(int) * levels // 256
    matrices = graycomatrix(grey, [1], ANGLES, levels, symmetric=True, normed=True)
    names = ("contrast", "correlation", "energy", "homogeneity")
    expected = np.concatenate([graycoprops(matrices, name)[0] for name in names])
    found = Glcm(levels=levels).build(runtime).transform([image])[0]
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


def test_further_scales_pair_pixels_further_apart(runtime):
    image, spec = picture("down", 0), Glcm(scales=3, equalise=False)
    descriptor = spec.build(runtime)
    features = dict(zip(descriptor.names(spec), descriptor.transform([image])[0], strict=True))
    grey = np.asarray(image).astype(int) // 16
    expected = ((grey[:, 4:] - grey[:, :-4]) ** 2).mean()
    assert features["GLCM contrast 0° d=4"] == pytest.approx(expected)


def test_entropy_of_each_map_in_a_batch_agrees_with_scikit_image():
    maps = torch.randint(16, (2, 3, 9, 11), generator=torch.Generator().manual_seed(0))
    maps[1, 2] = 5
    expected = [
        graycoprops(graycomatrix(one, [1], [0], 16, symmetric=True), "entropy").item()
        for one in maps.flatten(0, 1).numpy()
    ]
    found = glcm.entropy(glcm.cooccurrences(maps, 16, (0, 1)))
    np.testing.assert_allclose(found.flatten(), expected, rtol=1e-5)
    assert found[1, 2] == 0


def test_only_the_directions_asked_for_are_counted(runtime, monkeypatch):
    steps, count = [], glcm.cooccurrences
    monkeypatch.setattr(glcm, "cooccurrences", lambda *args: steps.append(args[2]) or count(*args))
    Glcm().build(runtime).transform_columns([picture("spots", 0)], [2, 6])
    assert steps == [glcm.DIRECTIONS[90]]
