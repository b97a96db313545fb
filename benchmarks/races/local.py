"""Local descriptors: V1 with its words, the census transform and dense SIFT."""

import math
from functools import partial
from itertools import batched, pairwise, product

import cv2
import numpy as np
import torch
from PIL.Image import Image
from torch import Tensor

from benchmarks.harness import Bench, Race, benchmark, mean_cosine_distance, on_all_cores
from classification.blocks.encoders import Words
from classification.blocks.local import V1, Census, DenseSift
from classification.features.census import NEIGHBOURS
from classification.features.v1 import filter_bank
from classification.runtime import Runtime

LONGEST = 1024  # shrinks no image, so that the peers need not


@benchmark
def v1_words(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 100)
    descriptor = V1(longest=LONGEST).build(bench.runtime)
    cpu = Runtime(bench.runtime.store)  # the same words for every device
    fitted = Words().build(cpu).fit(V1(stride=8).build(cpu).transform(images))
    encoder = Words().build(bench.runtime).load_state(fitted.state())
    batches = list(batched(images, descriptor.batch_size))
    filters = list(filter_bank(descriptor.spec).numpy())

    def peer() -> np.ndarray:
        from sklearn.cluster import KMeans

        cells = encoder.vocabularies_.numpy()
        models = [KMeans(len(words), init=words, max_iter=1).fit(words) for words in cells]
        shares = np.array_split(range(len(images)), torch.get_num_threads())
        work = partial(peer_v1_words, filters=filters, models=models)
        return np.concatenate(on_all_cores(work, [[images[i] for i in own] for own in shares]))

    return Race(
        f"V1 responses and words at every pixel of {len(images)} images",
        ours=lambda: torch.cat([encoder.transform(descriptor.transform(each)) for each in batches]),
        peers={"OpenCV's filter2D, KMeans.predict": peer},
        target=3,
        disagreement=moved_share,
        tolerance=0.01,  # we filter in bfloat16 where that is faster
    )


@benchmark
def census_histograms(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 2000)
    descriptor = Census(longest=LONGEST).build(bench.runtime)
    batches = list(batched(images, descriptor.batch_size))
    return Race(
        f"census histograms of {len(images):,} images, 16 cells each",
        ours=lambda: torch.cat([descriptor.transform(batch) for batch in batches]),
        peers={
            "NumPy": lambda: np.stack([peer_census(image) for image in images]),
            "NumPy in processes": lambda: np.stack(on_all_cores(peer_census, images)),
        },
        target=3,
    )


@benchmark
def dense_sift(bench: Bench) -> Race:
    images, _ = bench.images("scene15", 200)
    descriptor = DenseSift(longest=LONGEST, root=False).build(bench.runtime)
    batches = list(batched(images, descriptor.batch_size))
    return Race(
        f"dense SIFT of {len(images)} images",
        ours=lambda: torch.cat([descriptor.transform(batch).values for batch in batches]),
        peers={"OpenCV": lambda: np.concatenate(on_all_cores(peer_dense_sift, images))},
        target=3,
        disagreement=mean_cosine_distance,
        tolerance=0.1,  # OpenCV also fades a patch's edges and rounds its centre to a pixel
    )


def moved_share(ours: Tensor, theirs: Tensor | np.ndarray) -> float:
    """The share of the points that went to another word."""
    return float((ours.cpu() - torch.as_tensor(theirs)).abs().sum() / 2 / ours.sum())


def cell_slices(shape: tuple[int, ...]) -> list[tuple[slice, ...]]:
    """The pixels whose centres lie in each cell of a 4 × 4 grid."""
    edges = ([math.ceil(side * step / 4 - 0.5) for step in range(5)] for side in shape)
    return list(product(*([slice(*ends) for ends in pairwise(side)] for side in edges)))


def peer_v1_words(images: list[Image], filters: list[np.ndarray], models: list) -> np.ndarray:
    rows = []
    for image in images:
        grey = np.asarray(image.convert("L"), "float32")
        grey = (grey - grey.mean()) / max(1, grey.std())
        responses = cv2.merge(
            [cv2.filter2D(grey, -1, kernel, borderType=cv2.BORDER_REPLICATE) for kernel in filters]
        )
        length = np.sqrt(np.einsum("yxf,yxf->yx", responses, responses))[..., None] + 1e-12
        responses *= np.log1p(length / 0.03) / length
        cells = cell_slices(grey.shape)
        words = [
            model.predict(responses[cell].reshape(-1, len(filters)))
            for cell, model in zip(cells, models, strict=True)
        ]
        rows.append(np.concatenate([np.bincount(own, minlength=100) / own.size for own in words]))
    return np.stack(rows)


def peer_census(image: Image) -> np.ndarray:
    grey = np.asarray(image.convert("L"))
    centre = grey[1:-1, 1:-1]
    height, width = centre.shape
    codes = np.zeros_like(centre)
    for top, left in NEIGHBOURS:
        codes += codes
        codes |= centre >= grey[top : top + height, left : left + width]
    cells = cell_slices(codes.shape)
    counts = np.stack([np.bincount(codes[cell].ravel(), minlength=256) for cell in cells])
    return (counts / counts.sum(1, keepdims=True)).ravel().astype("float32")


def peer_dense_sift(image: Image) -> np.ndarray:
    """16-pixel patches every 8 pixels. OpenCV's bins are 1.5 keypoint sizes wide."""
    xs, ys = (range((side - 16) % 8 // 2 + 8, side - 7, 8) for side in image.size)
    keypoints = [cv2.KeyPoint(x, y, 16 / 6, 0) for y in ys for x in xs]
    return cv2.SIFT.create(sigma=0.5).compute(np.asarray(image.convert("L")), keypoints)[1]
