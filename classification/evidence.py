"""Why a model gave its answer: where in the image the evidence lies, and which objects it saw.

The model is only ever asked for answers, so this works for any recipe, and imports no torch.
"""

from collections.abc import Mapping
from itertools import product
from typing import TYPE_CHECKING, Literal, NamedTuple

import numpy as np
from PIL import Image, ImageChops, ImageFilter
from pydantic import BaseModel

from classification.blocks.context import Cooccurrence
from classification.data.decoding import decode
from classification.progress import SILENT, Progress
from classification.recipe import CONTEXT

if TYPE_CHECKING:
    from pathlib import Path

    from torch import Tensor

    from classification.learning.front import Features
    from classification.model import Model, View

CELLS = 7  # on each side of the image; a window of 2 × 2 cells is hidden at a time
RASTER = 56  # masks and maps are drawn this many pixels wide, then stretched
LEAST_EFFECT = 0.5  # in log-odds; a weaker strongest effect is not stretched to full colour
LEAST_SCORE = 0.2  # for an object to count as seen
MOST_OBJECTS = 8
GLOW = (255, 170, 0)


class Area(NamedTuple):
    """As shares of the image's width and height."""

    left: float
    top: float
    right: float
    bottom: float

    @property
    def pixels(self) -> tuple[slice, slice]:
        """Its rows and columns in the raster, at least one of each."""
        left, top, right, bottom = (int(edge * RASTER + 1e-6) for edge in self)
        return slice(top, max(bottom, top + 1)), slice(left, max(right, left + 1))


class SeenObject(BaseModel):
    name: str
    score: float  # a detector's confidence, or a classifier's probability summed over crops
    without: float  # the answer's probability had this object not been seen


class Guess(BaseModel):
    label: str
    probability: float


class Evidence(BaseModel):
    answer: Guess
    method: Literal["occlusion", "tiles"]
    support: list[tuple[Area, float]]  # how much each area speaks for the answer, from 0 to 1
    objects: list[SeenObject] | None  # None if the recipe looks for no objects
    without_context: Guess | None  # the classifier's own answer, if objects rescored it

    def heat(self) -> np.ndarray:
        """(RASTER, RASTER): the mean support of the areas that cover each pixel."""
        total, cover = np.zeros((2, RASTER, RASTER))
        for area, support in self.support:
            total[area.pixels] += support
            cover[area.pixels] += 1
        mean = total / cover.clip(1)
        return mean * max(support for _, support in self.support) / max(mean.max(), 1e-9)

    def drawn_on(self, image: Image.Image) -> Image.Image:
        """The image, lit where the evidence lies and dark elsewhere."""
        image = image.convert("RGB")
        lit = Image.blend(image, Image.new("RGB", image.size, GLOW), 0.35)
        mask = _stretched(self.heat(), image.size, blur=2.5 * (self.method == "occlusion"))
        return Image.composite(lit, image.point(lambda value: value * 0.35), mask)


def find_evidence(
    model: "Model", image: "Path | bytes | Image.Image", progress: Progress = SILENT
) -> Evidence:
    views = model.views(image)
    features = model.features(views)
    verdicts = model.head.judge(features)
    best = int(verdicts.probabilities.mean(0).argmax())
    if len(views) > 1:
        support = _tile_support(model, decode(image).size, verdicts.probabilities[:, best].tolist())
    else:
        support = _occlusion_support(model, views[0], verdicts.probabilities, best, progress)
    return Evidence(
        answer=_guess(model, verdicts.probabilities),
        method="tiles" if len(views) > 1 else "occlusion",
        support=support,
        objects=_objects(model, features, best),
        without_context=_guess(model, verdicts.without_context) if model.head.context else None,
    )


def _guess(model: "Model", tiles: "Tensor") -> Guess:
    probability, number = tiles.mean(0).max(0)
    return Guess(label=model.classes[int(number)], probability=float(probability))


# Where


def _tile_support(
    model: "Model", size: tuple[int, int], probabilities: list[float]
) -> list[tuple[Area, float]]:
    """The answer is the mean of the tiles' answers, so each tile's is its evidence."""
    areas = (Area(*np.divide(box, size * 2).tolist()) for box in model.tiles(size))
    return list(zip(areas, probabilities, strict=True))


def _occlusion_support(
    model: "Model", view: "View", probabilities: "Tensor", best: int, progress: Progress
) -> list[tuple[Area, float]]:
    """Zeiler and Fergus's occlusion: how far the answer falls when each window is hidden."""
    corners = product(range(CELLS - 1), repeat=2)
    windows = [Area(*(edge / CELLS for edge in (x, y, x + 2, y + 2))) for y, x in corners]
    falls = []
    for window in progress.track(windows):
        hidden = {side: _hide(image, window) for side, image in view.items()}
        remaining = model.head.judge(model.features([hidden])).probabilities
        falls.append(log_odds(probabilities[0], best) - log_odds(remaining[0], best))
    # Any patch makes an image a little stranger, wherever it lies; the median stands for that.
    effects = (np.array(falls) - max(np.median(falls), 0)).clip(0)
    return list(zip(windows, (effects / max(effects.max(), LEAST_EFFECT)).tolist(), strict=True))


def log_odds(probabilities: "Tensor", number: int) -> float:
    """Unlike a probability, this still moves when the model is all but certain."""
    values = np.array(probabilities.tolist()).clip(1e-30)
    return float(np.log(values[number] / np.delete(values, number).sum()))


def _hide(image: Image.Image, area: Area) -> Image.Image:
    """Cover the area with the part that lies half the image away.

    Not with a flat colour or a hard edge: a model of textures would see a defect in either.
    """
    mask = np.zeros((RASTER, RASTER))
    mask[area.pixels] = 1
    elsewhere = ImageChops.offset(image, image.width // 2, image.height // 2)
    return Image.composite(elsewhere, image, _stretched(mask, image.size, blur=0.7))


def _stretched(raster: np.ndarray, size: tuple[int, int], *, blur: float) -> Image.Image:
    mask = Image.fromarray((raster * 255).round().astype(np.uint8))
    return mask.filter(ImageFilter.GaussianBlur(blur)).resize(size, Image.Resampling.BILINEAR)


# What


def _objects(
    model: "Model", features: Mapping[str, "Features"], best: int
) -> list[SeenObject] | None:
    names = {
        branch: reader.descriptor.names(reader.spec)
        for branch, reader in model.readers.items()
        if reader.spec.kind == "objects" or getattr(reader.spec, "output", "") == "scores"
    }
    if not names:
        return None
    scores: dict[str, float] = {}
    for branch, own in names.items():
        for name, score in zip(own, features[branch].values.amax(0).tolist(), strict=True):
            if score > _least_score(model, branch):
                scores[name] = max(score, scores.get(name, 0))

    def probability_without(unseen: str) -> float:
        changed = dict(features)
        for branch, own in names.items():
            values = features[branch].values
            kept = values.new_tensor([name != unseen for name in own])
            changed[branch] = features[branch]._replace(values=values * kept)
        return float(model.head.judge(changed).probabilities[:, best].mean())

    return [
        SeenObject(name=name, score=scores[name], without=probability_without(name))
        for name in sorted(scores, key=scores.__getitem__, reverse=True)[:MOST_OBJECTS]
    ]


def _least_score(model: "Model", branch: str) -> float:
    context = model.info.recipe.context
    if branch == CONTEXT and isinstance(context, Cooccurrence):
        return context.threshold
    return LEAST_SCORE
