"""Removing the background of a photograph of one thing."""

import cv2
import numpy as np
from PIL import Image

SIDE = 96  # pixels; GrabCut's time grows faster than the area
MARGIN = 4  # pixels along each border that are taken for background
ROUNDS = 3
SMALLEST_SHARE = 0.02


def foreground(image: Image.Image) -> Image.Image:
    """The RGB image, black wherever GrabCut finds it like its border.

    An image in which next to nothing stands out is left whole.
    """
    small = np.asarray(image.resize((SIDE, SIDE), Image.Resampling.BILINEAR))
    inside = (MARGIN, MARGIN, SIDE - 2 * MARGIN, SIDE - 2 * MARGIN)
    cv2.setRNGSeed(0)  # its colour models start from k-means
    labels, _, _ = cv2.grabCut(small, None, inside, None, None, ROUNDS, cv2.GC_INIT_WITH_RECT)
    kept = np.isin(labels, (cv2.GC_FGD, cv2.GC_PR_FGD))
    if kept.mean() < SMALLEST_SHARE:
        return image
    mask = Image.fromarray(kept).convert("L").resize(image.size, Image.Resampling.BILINEAR)
    return Image.composite(image, Image.new("RGB", image.size), mask)
