"""Telling from tiny grey thumbnails whether two images show the very same thing.

Three measures, each stricter and dearer than the last, look at the edges of log intensity, which
a change of exposure leaves alone.
"""

import numpy as np
from PIL import Image

SIDE = 32  # pixels of a thumbnail, so that one is a shift of 3%
FREQUENCIES = 10  # of the cosine transform along each axis, in a sketch
BLACK = 12  # grey levels added before the logarithm, which would blow up noise in the shadows
STRONG_EDGE = 0.04  # in log intensity; stronger edges count no more, or one outline would decide
NOISE = 0.02  # an edge map weaker than this on average is blank
LONGEST_PERIOD = 16  # pixels
SHIFTS = [(y, x) for y in (-1, 0, 1) for x in (-1, 0, 1)]

_AXIS = np.arange(SIDE, dtype=np.float32)
_COSINES = np.cos(np.pi / SIDE * np.outer(_AXIS[:FREQUENCIES], _AXIS + 0.5), dtype=np.float32)


def _blur(sigma: float) -> np.ndarray:
    """The matrix that smooths one axis of a thumbnail."""
    weights = np.exp(-0.5 * ((_AXIS[:, None] - _AXIS) / sigma) ** 2)
    return weights / weights.sum(axis=1, keepdims=True)


_FINE, _COARSE = _blur(0.7), _blur(2.0)
_SLOPE = np.gradient(_FINE, axis=0)


def thumbnail(image: Image.Image) -> np.ndarray:
    return np.asarray(image.convert("L").resize((SIDE, SIDE), Image.Resampling.BILINEAR))


def band_pass(thumbnails: np.ndarray) -> np.ndarray:
    """(..., SIDE, SIDE) between -1 and 1."""
    logs = np.log(thumbnails.astype(np.float32) + BLACK)
    return np.tanh((_FINE @ logs @ _FINE.T - _COARSE @ logs @ _COARSE.T) / STRONG_EDGE)


def sketch(bands: np.ndarray) -> np.ndarray:
    """Unit vectors of the lowest frequencies, which a slight shift barely turns."""
    spectra = _COSINES @ bands @ _COSINES.T
    spectra[:, 0] *= 0.5  # horizons and walls make unrelated scenes agree in these
    spectra[:, :, 0] *= 0.5
    vectors = spectra.reshape(len(bands), -1)
    return vectors / (np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-6)


def best_shifts(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For pairs of bands, the highest correlation over `SHIFTS`, and that shift's index."""
    first, second = (bands.reshape(len(bands), -1) for bands in (first, second))
    start, stop = SIDE + 1, SIDE * SIDE - SIDE - 1
    offsets = [y * SIDE + x for y, x in SHIFTS]
    inner = first[:, start:stop]
    products = np.stack([np.vecdot(inner, second[:, start + o : stop + o]) for o in offsets])
    energy = np.vecdot(inner, inner) * np.vecdot(second[:, start:stop], second[:, start:stop])
    return products.max(axis=0) / np.sqrt(energy + 1), products.argmax(axis=0)


def agreement(first: np.ndarray, second: np.ndarray, shifts: np.ndarray) -> np.ndarray:
    """For pairs of thumbnails, how well their edges correlate once tones and places are matched.

    It is the lower of the figures for horizontal and vertical edges, so a horizon is not enough.
    """
    first, second = _match_tones(first, second)
    windows = np.lib.stride_tricks.sliding_window_view(_edges(second), (SIDE - 2,) * 2, (2, 3))
    top, left = (np.array(SHIFTS)[shifts] + 1).T
    fixed, moved = _edges(first)[..., 1:-1, 1:-1], windows[np.arange(len(second)), :, top, left]
    fixed, moved = (e.reshape(len(e), 2, -1) for e in _align(fixed, moved))
    fixed, moved = (e - e.mean(axis=2, keepdims=True) for e in (fixed, moved))
    floor = NOISE**2 * fixed.shape[2]
    energy = (np.vecdot(fixed, fixed) + floor) * (np.vecdot(moved, moved) + floor)
    return (np.vecdot(fixed, moved) / np.sqrt(energy)).min(axis=1)


def repetition(thumbnails: np.ndarray) -> np.ndarray:
    """How well each image agrees with itself further along, as a weave or a grid does."""
    edges = _edges(thumbnails)
    edges -= edges.mean(axis=(2, 3), keepdims=True)
    padded = (SIDE + LONGEST_PERIOD,) * 2
    products = np.fft.irfft2(np.abs(np.fft.rfft2(edges, padded)) ** 2, padded)
    lags = np.abs(np.fft.fftfreq(padded[0], 1 / padded[0]))
    distance = np.maximum.outer(lags, lags)
    periods = (distance > 2) & (distance <= LONGEST_PERIOD)
    overlap = np.outer(1 - lags / SIDE, 1 - lags / SIDE)[periods]
    correlations = products[..., periods] / overlap / (products[..., 0, :1] + 1e-6)
    return correlations.min(axis=1).max(axis=1)


def _match_tones(first: np.ndarray, second: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Give both the histogram of the brighter, so that the same highlights are burnt out."""
    pairs = np.stack([first, second], axis=1).reshape(len(first), 2, -1)
    order = pairs.argsort(axis=2, kind="stable")
    ranked = np.take_along_axis(pairs, order, axis=2)
    np.put_along_axis(pairs, order, ranked.max(axis=1, keepdims=True), axis=2)
    return pairs[:, 0].reshape(first.shape), pairs[:, 1].reshape(first.shape)


def _edges(thumbnails: np.ndarray) -> np.ndarray:
    """(images, 2, SIDE, SIDE): the slopes down and across."""
    logs = np.log(thumbnails.astype(np.float32) + BLACK)
    slopes = np.stack([_SLOPE @ logs @ _FINE.T, _FINE @ logs @ _SLOPE.T], axis=1)
    return slopes / np.sqrt(np.hypot(slopes[:, :1], slopes[:, 1:]) * STRONG_EDGE + STRONG_EDGE**2)


def _align(fixed: np.ndarray, moved: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """One Lucas–Kanade step, which takes up a shift or a zoom of less than a pixel."""
    down, across = np.gradient((fixed + moved) / 2, axis=(2, 3))
    ramp = np.linspace(-1, 1, fixed.shape[-1], dtype=np.float32)
    motions = np.stack([down, across, down * ramp[:, None], across * ramp], axis=1)
    motions = motions.reshape(len(fixed), 4, -1)
    normal = motions @ motions.mT + np.eye(4, dtype=np.float32)
    amounts = np.linalg.solve(normal, motions @ (fixed - moved).reshape(len(fixed), -1, 1))
    change = (amounts.clip(-1.5, 1.5).mT @ motions).reshape(fixed.shape) / 2
    return fixed - change, moved + change
