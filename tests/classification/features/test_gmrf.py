import cv2
import numpy as np
import pytest
import torch
from PIL import Image
from scipy.ndimage import gaussian_filter

from classification.blocks.descriptors import Gmrf
from classification.features.gmrf import fit_field

OFFSETS = [(0, 1), (1, 0), (1, 1), (1, -1), (0, 2), (2, 0), (1, 2), (1, -2), (2, 1), (2, -1)]
FIFTH_ORDER = [*OFFSETS, (2, 2), (2, -2)]


def simulated_field(theta, variance, side=512):
    """White noise shaped to the model's spectrum, variance / (1 − 2 Σ θ(r) cos ω·r)."""
    wy, wx = np.meshgrid(*[2 * np.pi * np.fft.fftfreq(side)] * 2, indexing="ij")
    waves = sum(t * np.cos(wy * y + wx * x) for t, (y, x) in zip(theta, OFFSETS, strict=True))
    noise = np.fft.fft2(np.random.default_rng(0).normal(size=(side, side)))
    return np.fft.ifft2(noise * np.sqrt(variance / (1 - 2 * waves))).real


def test_recovers_the_coefficients_of_a_simulated_field():
    theta = [0.2, 0.1, -0.06, 0.04, -0.03, 0.02, 0.0, 0.015, -0.02, 0.01]
    field = torch.tensor(simulated_field(theta, variance=9) + 100, dtype=torch.float32)
    found = fit_field(field[None], OFFSETS)[0]
    np.testing.assert_allclose(found[:-1], theta, atol=0.006)
    assert found[-1] == pytest.approx(9, rel=0.02)


def clouds():
    smooth = gaussian_filter(np.random.default_rng(0).normal(size=(150, 200)), 8)
    return (255 * (smooth - smooth.min()) / np.ptp(smooth)).astype("uint8")


def streaks():
    """Rough one way and very smooth the other, which makes the equations nearly singular."""
    noise = np.random.default_rng(0).integers(256, size=(110, 10), dtype="uint8")
    return cv2.equalizeHist(cv2.resize(noise, (512, 512), interpolation=cv2.INTER_CUBIC))


@pytest.mark.parametrize(("order", "offsets"), [(4, OFFSETS), (5, FIFTH_ORDER)])
@pytest.mark.parametrize("draw", [clouds, streaks])
def test_agrees_with_float64_least_squares_on_a_very_smooth_image(runtime, order, offsets, draw):
    grey = draw()
    x = grey - grey.mean()
    pairs = [np.roll(x, r, (0, 1)) + np.roll(x, np.negative(r), (0, 1)) for r in offsets]
    design = np.column_stack([pair[2:-2, 2:-2].ravel() for pair in pairs])
    theta, squares, *_ = np.linalg.lstsq(design, x[2:-2, 2:-2].ravel())
    found = Gmrf(order=order, equalise=False).build(runtime).transform([Image.fromarray(grey)])
    np.testing.assert_allclose(found[0], [*theta, *squares / len(design)], atol=1e-3)
